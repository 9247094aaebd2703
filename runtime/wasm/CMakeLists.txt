# The runtime for WebAssembly: one thread, SIMD, and Eigen in place of LAPACK. It is compiled once
# and linked twice, for JavaScript and for Pyodide. tools/javascript.mk configures this project.
cmake_minimum_required(VERSION 3.24)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
file(STRINGS ${root}/pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${version_line}")
project(rushlight_wasm VERSION ${version} LANGUAGES C CXX)

set(RUSH_GENERATED "" CACHE PATH "What the generator wrote")
set(RUSH_EIGEN_HEADERS "" CACHE PATH "Where the directory Eigen is")
set(RUSH_PYTHON_HEADERS "" CACHE PATH "Where Pyodide's Python.h is")
set(RUSH_JSON_HEADERS "" CACHE PATH "Where nlohmann/json.hpp is")
set(RUSH_ZLIB_SOURCE "" CACHE PATH "The directory of zlib's source")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(features -msimd128 -fwasm-exceptions -sSUPPORT_LONGJMP=wasm)
add_compile_options(${features} -fPIC -fvisibility=hidden -DNDEBUG -fwrapv -fno-strict-aliasing
                    -ffp-contract=off)
# The native build checks the shared sources for warnings.
set(warnings -Wall -Wextra -Werror)
add_link_options(${features} -O2)
include_directories(${root}/runtime ${RUSH_GENERATED}/include)

file(GLOB kernel_sources CONFIGURE_DEPENDS ${root}/runtime/kernels/*.c
     ${RUSH_GENERATED}/kernels/*.c)
add_library(kernels OBJECT ${kernel_sources})
target_compile_definitions(kernels PRIVATE RUSH_ISA=baseline)
target_compile_options(kernels PRIVATE -O2 -fno-math-errno -fno-trapping-math -Wno-pass-failed
                                       "SHELL:-mllvm -force-vector-interleave=2")

# Code that no loop over elements runs is built for size.
file(GLOB compact_sources CONFIGURE_DEPENDS ${root}/runtime/io/*.cpp ${root}/runtime/graph/*.cpp
     ${RUSH_GENERATED}/ops/*.cpp)
add_library(compact OBJECT ${compact_sources})
target_compile_options(compact PRIVATE -Os)

file(GLOB runtime_sources CONFIGURE_DEPENDS ${root}/runtime/*/*.cpp)
list(FILTER runtime_sources EXCLUDE REGEX "/runtime/cpu/(blas|cores|factorisations)\\.cpp$")
list(FILTER runtime_sources EXCLUDE REGEX "/runtime/(cuda/[^/]*|abi/cuda)\\.cpp$")
list(REMOVE_ITEM runtime_sources ${compact_sources})
file(GLOB own_sources CONFIGURE_DEPENDS src/*.cpp)
set_source_files_properties(${own_sources} PROPERTIES COMPILE_OPTIONS "${warnings}")
set_property(SOURCE src/objects.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-access-control)
set_property(SOURCE src/objects.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
add_library(runtime STATIC ${runtime_sources} ${own_sources} $<TARGET_OBJECTS:kernels>
                           $<TARGET_OBJECTS:compact>)
target_compile_options(runtime PRIVATE -O2)

# Most of the build's time would go to reading these again for each file.
set(standard_headers <algorithm> <atomic> <map> <memory> <mutex> <optional> <span> <string> <vector>)
foreach(target runtime compact)
  target_include_directories(${target} PRIVATE ${RUSH_GENERATED}/ops)
  target_include_directories(${target} SYSTEM PRIVATE ${RUSH_JSON_HEADERS} ${RUSH_EIGEN_HEADERS})
  target_compile_definitions(${target} PRIVATE RUSH_NO_THREADS RUSH_VERSION="${PROJECT_VERSION}")
  target_precompile_headers(${target} PRIVATE ${standard_headers})
endforeach()

# Only zlib's decompressor. Z_PREFIX keeps its names apart from those of Pyodide's own zlib.
set(zlib_sources adler32.c inffast.c inflate.c inftrees.c zutil.c)
list(TRANSFORM zlib_sources PREPEND ${RUSH_ZLIB_SOURCE}/)
add_library(zlib OBJECT ${zlib_sources})
target_compile_definitions(zlib PRIVATE NO_GZIP Z_PREFIX)
target_compile_options(zlib PRIVATE -Os -w)
target_sources(runtime PRIVATE $<TARGET_OBJECTS:zlib>)
set_source_files_properties(
  ${root}/runtime/io/inflate.cpp PROPERTIES INCLUDE_DIRECTORIES ${RUSH_ZLIB_SOURCE}
                                            COMPILE_DEFINITIONS Z_PREFIX)

add_subdirectory(${root}/bindings/js/native js)

# Python's extension module, which Pyodide links into itself as it loads.
file(GLOB python_sources CONFIGURE_DEPENDS ${root}/bindings/python/src/*.cpp)
add_executable(_C ${python_sources} ${RUSH_GENERATED}/python/tables.cpp)
target_include_directories(_C PRIVATE ${root}/bindings/python/src)
target_include_directories(_C SYSTEM PRIVATE ${RUSH_PYTHON_HEADERS})
target_compile_options(_C PRIVATE -O2)
target_precompile_headers(_C PRIVATE <Python.h> ${standard_headers})
target_link_libraries(_C PRIVATE runtime)
target_link_options(_C PRIVATE -sSIDE_MODULE=2 -sEXPORTED_FUNCTIONS=_PyInit__C -Wl,-Bsymbolic)
set_target_properties(_C PROPERTIES SUFFIX .so)
