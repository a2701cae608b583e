cmake_minimum_required(VERSION 3.22)
project(fourtop VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES CXX)

option(FOURTOP_CUDA "Build the GPU kernels if nvcc is found" ON)
option(FOURTOP_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(FOURTOP_WERROR "Treat compiler warnings as errors" OFF)
set(FOURTOP_CCACHE "" CACHE PATH "A folder in which builds share their objects, through ccache")

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)  # it would mix code of different instruction sets
set(CMAKE_COMPILE_WARNING_AS_ERROR ${FOURTOP_WERROR})
include_directories(cpp)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-fno-math-errno>")
if(FOURTOP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FOURTOP_CCACHE)
  # Paths in these two folders become relative, so a copy of the source finds the same objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ccache cache_dir=${FOURTOP_CCACHE} base_dir=${PROJECT_SOURCE_DIR}/cpp:${PROJECT_BINARY_DIR})
endif()

# Most of such a target's build goes into the templates of pybind11 or ROOT, so its sources are
# compiled as one, but for those that follow its name. The sanitizers need them checked, not fast.
function(compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  if(FOURTOP_SANITIZE)
    target_compile_options(${target} PRIVATE -O0)
  endif()
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(ROOT 6.34 QUIET CONFIG COMPONENTS ROOTDataFrame)

add_library(fourtop_physics SHARED
  cpp/event/cuts.cpp cpp/event/expression.cpp cpp/event/input.cpp cpp/event/key.cpp
  cpp/event/operations.cpp cpp/event/presets.cpp cpp/event/regions.cpp cpp/event/summary.cpp
  cpp/event/variation.cpp
  cpp/hypergraph/batch.cpp cpp/hypergraph/edges.cpp cpp/hypergraph/features.cpp
  cpp/hypergraph/invariant_features.cpp cpp/hypergraph/own_features.cpp)
target_compile_features(fourtop_physics PUBLIC cxx_std_20)
# Without fused multiply-adds, every machine finds the same edges.
set_source_files_properties(cpp/hypergraph/edges.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(fourtop_physics PRIVATE OpenMP::OpenMP_CXX)

add_library(fourtop_network STATIC
  cpp/conv/incidence.cpp cpp/conv/cpu/dispatch.cpp cpp/conv/cpu/layer.cpp cpp/conv/cuda/host.cpp
  cpp/network/block.cpp cpp/network/dataset.cpp cpp/network/network.cpp)
target_compile_features(fourtop_network PUBLIC cxx_std_20)
target_link_libraries(fourtop_network PRIVATE OpenMP::OpenMP_CXX)

function(add_kernels isa)
  add_library(kernels_${isa} OBJECT cpp/conv/cpu/simd/kernels.cpp)
  target_compile_features(kernels_${isa} PRIVATE cxx_std_20)
  target_compile_definitions(kernels_${isa} PRIVATE FOURTOP_ISA=${isa})
  # The vectors are written out; the compiler's own only slow the loops over an edge's few members.
  target_compile_options(kernels_${isa} PRIVATE
    -ffp-contract=fast -fno-tree-vectorize -fno-stack-protector -fvisibility=hidden ${ARGN})
  target_sources(fourtop_network PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()
add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()

add_library(fourtop_likelihood OBJECT cpp/likelihood/deviance.cpp cpp/likelihood/newton.cpp)
target_compile_features(fourtop_likelihood PUBLIC cxx_std_20)
target_compile_options(fourtop_likelihood PRIVATE -fvisibility=hidden)
target_link_libraries(fourtop_likelihood PRIVATE OpenMP::OpenMP_CXX)

pybind11_add_module(_core NO_EXTRAS
  cpp/bindings/core.cpp cpp/bindings/conv.cpp cpp/bindings/cuda.cpp cpp/bindings/cuts.cpp
  cpp/bindings/events.cpp cpp/bindings/likelihood.cpp cpp/bindings/network.cpp)
# The first differs in a build with CUDA, and the second has another Model than the network's.
compile_as_one(_core cpp/bindings/cuda.cpp cpp/bindings/likelihood.cpp)
target_link_libraries(_core
  PRIVATE fourtop_physics fourtop_network fourtop_likelihood OpenMP::OpenMP_CXX)
install(TARGETS _core DESTINATION fourtop)

if(FOURTOP_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(FOURTOP_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # The last also gives PTX, which the driver compiles for newer GPUs.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90)
  endif()
  enable_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  message(STATUS "fourtop: nvcc ${CMAKE_CUDA_COMPILER_VERSION} found; building for ${CMAKE_CUDA_ARCHITECTURES}")
  add_library(fourtop_cuda STATIC cpp/conv/cuda/device.cu)
  target_compile_features(fourtop_cuda PRIVATE cuda_std_17)
  target_link_libraries(_core PRIVATE fourtop_cuda)
  set_source_files_properties(cpp/bindings/cuda.cpp PROPERTIES COMPILE_DEFINITIONS FOURTOP_CUDA)
else()
  message(STATUS "fourtop: CUDA is off, or nvcc 12 or later was not found; building for the CPU only")
endif()

if(ROOT_FOUND)
  message(STATUS "fourtop: ROOT ${ROOT_VERSION} (C++${ROOT_CXX_STANDARD}) found; building every stage")
  add_library(fourtop_selection SHARED
    cpp/selection/basket.cpp cpp/selection/cutflow.cpp
    cpp/selection/tree_file.cpp cpp/selection/tree_source.cpp cpp/selection/events_writer.cpp
    cpp/selection/graph.cpp cpp/selection/leaf.cpp cpp/selection/open_tree.cpp
    cpp/selection/root_messages.cpp)
  compile_as_one(fourtop_selection cpp/selection/tree_file.cpp)  # its members have local types
  target_compile_features(fourtop_selection PUBLIC cxx_std_${ROOT_CXX_STANDARD})
  target_link_libraries(fourtop_selection PUBLIC fourtop_physics ROOT::ROOTDataFrame)
  find_package(libdeflate QUIET CONFIG)
  if(libdeflate_FOUND)
    target_link_libraries(fourtop_selection PRIVATE libdeflate::libdeflate_shared)
    target_compile_definitions(fourtop_selection PRIVATE FOURTOP_LIBDEFLATE)
  else()
    message(STATUS "fourtop: libdeflate not found; reading with ROOT's slower zlib")
  endif()
  pybind11_add_module(_root NO_EXTRAS cpp/bindings/root.cpp)
  compile_as_one(_root)
  target_link_libraries(_root PRIVATE fourtop_selection)
  install(TARGETS _root DESTINATION fourtop)
  file(WRITE ${PROJECT_BINARY_DIR}/root_version.txt ${ROOT_VERSION})
  install(FILES ${PROJECT_BINARY_DIR}/root_version.txt DESTINATION fourtop)
else()
  message(STATUS "fourtop: ROOT not found; building the layer and the training only")
endif()

# These need ROOT's interpreter or a process of their own, which no test under the sanitizers has.
if(ROOT_FOUND AND NOT FOURTOP_SANITIZE)
  add_library(fourtop_dataframe SHARED
    cpp/dataframe/dataset.cpp cpp/dataframe/event.cpp cpp/dataframe/file_names.cpp
    cpp/dataframe/histograms.cpp cpp/dataframe/hyperedges.cpp cpp/dataframe/leaf_source.cpp
    cpp/dataframe/model_file.cpp cpp/dataframe/objects.cpp cpp/dataframe/pyroot.cpp
    cpp/dataframe/read.cpp cpp/dataframe/score.cpp cpp/dataframe/settings.cpp)
  compile_as_one(fourtop_dataframe cpp/dataframe/histograms.cpp)  # it redefines a header's macro
  target_compile_features(fourtop_dataframe PUBLIC cxx_std_${ROOT_CXX_STANDARD})
  target_link_libraries(fourtop_dataframe
    PUBLIC fourtop_physics ROOT::ROOTDataFrame PRIVATE fourtop_network fourtop_selection)
  include(cmake/shower.cmake)
endif()

include(cmake/package.cmake)
include(cmake/source_digests.cmake)
install(DIRECTORY macros DESTINATION fourtop)
