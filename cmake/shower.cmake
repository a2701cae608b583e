# fourtop-shower links Pythia 8 and Delphes. PYTHIA8 and DELPHES_DIR name installations outside
# the environment; Delphes may be a built source folder.
set(_pythia $ENV{PYTHIA8} $ENV{PYTHIA8_DIR})
set(_delphes $ENV{DELPHES_DIR} $ENV{DELPHES_HOME})
find_path(PYTHIA8_INCLUDE Pythia8/Pythia.h HINTS ${_pythia} PATH_SUFFIXES include)
find_library(PYTHIA8_LIBRARY pythia8 HINTS ${_pythia} PATH_SUFFIXES lib)
find_path(PYTHIA8_DATA Index.xml HINTS ${PYTHIA8_INCLUDE}/../share/Pythia8/xmldoc)
find_path(DELPHES_INCLUDE modules/Delphes.h HINTS ${_delphes} PATH_SUFFIXES include)
find_library(DELPHES_LIBRARY Delphes HINTS ${_delphes} PATH_SUFFIXES lib)
find_path(DELPHES_CARDS delphes_card_CMS.tcl HINTS ${DELPHES_INCLUDE} ${DELPHES_INCLUDE}/..
  PATH_SUFFIXES cards)

if(NOT (PYTHIA8_DATA AND PYTHIA8_LIBRARY AND DELPHES_LIBRARY AND DELPHES_CARDS))
  message(STATUS "fourtop: Pythia 8 or Delphes not found; building without `fourtop simulate`")
  return()
endif()

# Delphes keeps its version neither in a header nor in the library.
file(GLOB _version RELATIVE ${DELPHES_INCLUDE}/../conda-meta
  ${DELPHES_INCLUDE}/../conda-meta/delphes-*.json)
if(EXISTS ${DELPHES_INCLUDE}/VERSION)
  file(READ ${DELPHES_INCLUDE}/VERSION _version)
endif()
string(REGEX MATCH "[0-9]+\\.[0-9.]+" _version "${_version}")
if(NOT _version)
  set(_version unknown)
endif()
message(STATUS "fourtop: ${PYTHIA8_LIBRARY} and Delphes ${_version} found")

file(GLOB _sources CONFIGURE_DEPENDS cpp/simulation/*.cpp)
add_executable(fourtop-shower ${_sources})
compile_as_one(fourtop-shower)
target_compile_features(fourtop-shower PRIVATE cxx_std_20 cxx_std_${ROOT_CXX_STANDARD})
target_compile_definitions(fourtop-shower PRIVATE
  FOURTOP_PYTHIA_DATA="${PYTHIA8_DATA}"
  FOURTOP_DELPHES_VERSION="${_version}" FOURTOP_DELPHES_CARDS="${DELPHES_CARDS}")
target_include_directories(fourtop-shower SYSTEM PRIVATE
  ${PYTHIA8_INCLUDE} ${DELPHES_INCLUDE} ${DELPHES_INCLUDE}/external)
target_link_libraries(fourtop-shower PRIVATE
  ${PYTHIA8_LIBRARY} ${DELPHES_LIBRARY} ROOT::EG ROOT::Physics ROOT::Tree ${CMAKE_DL_LIBS})
# The matrix elements, loaded at run time, call the wrappers in helas.cpp.
set_target_properties(fourtop-shower PROPERTIES ENABLE_EXPORTS ON
  INSTALL_RPATH "$ORIGIN/../../../..")  # the environment's lib/
install(TARGETS fourtop-shower DESTINATION fourtop/simulation)
