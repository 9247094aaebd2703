cmake_minimum_required(VERSION 3.24)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${version_line}")
project(rushlight VERSION ${version} LANGUAGES C CXX)

set(RUSH_OPS "" CACHE STRING "Registries of your own ops, added to ops.yaml")
set(RUSH_BLAS_FOLDER "" CACHE PATH "Where the target's libscipy_openblas.so is, in a cross build")
set(RUSH_ZLIB_PREFIX "" CACHE PATH "The prefix of the target's zlib, in a cross build")
option(RUSH_WERROR "Treat warnings as errors" OFF)

# Not 3.15, which the package requires, since `make gpu-check` runs on 3.12.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

# The generator decides which sources exist, so it runs before they are listed.
set(RUSH_GENERATED ${CMAKE_BINARY_DIR}/generated)
list(TRANSFORM RUSH_OPS PREPEND "--ops=" OUTPUT_VARIABLE extra_registries)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m codegen --output ${RUSH_GENERATED} ${extra_registries}
          --list-inputs ${CMAKE_BINARY_DIR}/registry_files.txt
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${CMAKE_BINARY_DIR}/registry_files.txt registry_files ENCODING UTF-8)
file(GLOB_RECURSE generator_inputs codegen/*.py codegen/*.j2 runtime/*.yaml layers/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry_files}
                                       ${generator_inputs} runtime/abi/rushlight_core.h)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

set(RUSH_WARNINGS -Wall -Wextra $<$<BOOL:${RUSH_WERROR}>:-Werror>)
set(common_options ${RUSH_WARNINGS} -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-plt)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*/*.cpp ${RUSH_GENERATED}/ops/*.cpp)
add_library(rushlight SHARED ${runtime_sources})
target_include_directories(rushlight PUBLIC runtime ${RUSH_GENERATED}/include
                           PRIVATE ${RUSH_GENERATED}/ops)
target_compile_definitions(rushlight PRIVATE RUSH_VERSION="${PROJECT_VERSION}")
target_compile_options(rushlight PRIVATE ${common_options})
target_link_libraries(rushlight PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)

# Hidden visibility alone would still export the standard library's template instances.
set(exports ${CMAKE_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: rush_*; local: *; };\n")
target_link_options(rushlight PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined
                    LINKER:-Bsymbolic-functions)
set_target_properties(rushlight PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

# The kernels are compiled once per instruction set, and the runtime chooses among them at load.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(avx2_options -mavx2 -mfma -mf16c)
set(avx512_options ${avx2_options} -mavx512f -mavx512dq -mavx512bw -mavx512vl
                   -mprefer-vector-width=512)
# Threading jumps can turn a chain of selections into branches that no longer vectorise.
set(gcc_options "-fvect-cost-model=dynamic$<SEMICOLON>-fno-thread-jumps")
file(GLOB kernel_sources CONFIGURE_DEPENDS runtime/kernels/*.c ${RUSH_GENERATED}/kernels/*.c)
foreach(isa ${instruction_sets})
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_include_directories(kernels_${isa} PRIVATE runtime)
  target_compile_definitions(kernels_${isa} PRIVATE RUSH_ISA=${isa})
  target_compile_options(
    kernels_${isa}
    PRIVATE ${common_options} ${${isa}_options} -ftree-vectorize -fno-math-errno -fno-trapping-math
            $<IF:$<C_COMPILER_ID:GNU>,${gcc_options},-Wno-pass-failed>)
  target_link_libraries(rushlight PRIVATE kernels_${isa})
endforeach()

function(ask_package variable package getter)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import ${package}; print(${package}.${getter}())"
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_package(json_folder nlohmann_json get_include)
target_include_directories(rushlight SYSTEM PRIVATE ${json_folder})

# The package gives zlib's header and a library to link against. Its static library is not
# position-independent, so at run time the system's libz.so.1 is used.
if(NOT RUSH_ZLIB_PREFIX)
  ask_package(RUSH_ZLIB_PREFIX importlib.metadata
              "distribution('cmeel-zlib').locate_file('cmeel.prefix').as_posix")
endif()
set_source_files_properties(runtime/io/inflate.cpp PROPERTIES INCLUDE_DIRECTORIES
                                                              ${RUSH_ZLIB_PREFIX}/include)
target_link_options(rushlight PRIVATE -L${RUSH_ZLIB_PREFIX}/lib64 -L${RUSH_ZLIB_PREFIX}/lib)
target_link_libraries(rushlight PRIVATE z)

# The runtime opens OpenBLAS from its own folder, when it first needs it.
if(NOT RUSH_BLAS_FOLDER)
  ask_package(RUSH_BLAS_FOLDER scipy_openblas32 get_lib_dir)
endif()
file(GLOB blas_libraries ${RUSH_BLAS_FOLDER}/*.so*)
file(COPY ${blas_libraries} DESTINATION ${CMAKE_BINARY_DIR}/lib)

include(cmake/cuda.cmake)
include(cmake/install.cmake)
if(NOT CMAKE_CROSSCOMPILING)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(bindings/python)
endif()
