# What users' own C++ needs: the libraries, their headers, and find_package(fourtop).
include(CMakePackageConfigHelpers)

file(GLOB _headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/cpp
  cpp/event/*.hpp cpp/hypergraph/*.hpp)
set(_libraries physics)
if(ROOT_FOUND)
  list(APPEND _libraries selection)
endif()
if(TARGET fourtop_dataframe)
  list(APPEND _headers
    dataframe/checked.hpp dataframe/dataframe.hpp dataframe/histograms.hpp dataframe/pyroot.hpp)
  list(APPEND _libraries dataframe)
endif()

# Installed, they live under fourtop/, so that a user's own event/ folder cannot shadow them.
foreach(_header IN LISTS _headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cpp/${_header})
  file(READ cpp/${_header} _text)
  string(REPLACE "#include \"dataframe/" "#include \"" _text "${_text}")
  string(REPLACE "#include \"" "#include \"fourtop/" _text "${_text}")
  string(REPLACE "dataframe/" "" _header ${_header})
  file(WRITE ${PROJECT_BINARY_DIR}/include/fourtop/${_header} "${_text}")
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/include DESTINATION fourtop)

foreach(_library IN LISTS _libraries)
  set_target_properties(fourtop_${_library} PROPERTIES EXPORT_NAME ${_library})
  install(TARGETS fourtop_${_library} EXPORT fourtop
    DESTINATION fourtop INCLUDES DESTINATION fourtop/include)
endforeach()
install(EXPORT fourtop NAMESPACE fourtop:: FILE fourtop-targets.cmake DESTINATION fourtop/cmake)
configure_file(cmake/fourtop-config.cmake.in fourtop-config.cmake @ONLY)
write_basic_package_version_file(fourtop-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fourtop-config.cmake
  ${PROJECT_BINARY_DIR}/fourtop-config-version.cmake DESTINATION fourtop/cmake)
