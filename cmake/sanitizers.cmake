# Instruments the whole build, with Clang. tools/sanitizers.mk passes this file as
# CMAKE_PROJECT_INCLUDE, and sets RUSH_SANITIZER, to address or thread, and RUSH_SANITIZER_LIBRARY.
set(CMAKE_BUILD_TYPE Sanitized)

set(checks -fsanitize=${RUSH_SANITIZER})
if(RUSH_SANITIZER STREQUAL address)
  # As in PyTorch, a float that does not fit an integer dtype converts as the processor has it.
  list(APPEND checks -fsanitize=undefined -fno-sanitize=float-cast-overflow,vptr)
endif()

# GCC defines this by itself.
string(TOUPPER __SANITIZE_${RUSH_SANITIZER}__ macro)
add_compile_options(${checks} -D${macro} -O1 -gline-tables-only -fno-omit-frame-pointer)

# Python is not instrumented, so the sanitizer has to be a library that it can preload.
cmake_path(GET RUSH_SANITIZER_LIBRARY PARENT_PATH runtime_folder)
add_link_options(${checks} -shared-libsan LINKER:-rpath,${runtime_folder})

function(add_fuzzer)
  # It is guided by the branches of the project's own parsers.
  file(GLOB parsers runtime/io/*.cpp runtime/graph/*.cpp)
  list(FILTER parsers EXCLUDE REGEX "/(json|crc32)\\.cpp$")
  set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  file(GLOB sources tests/fuzzing/*.cpp)
  add_executable(fuzzer ${sources} $<TARGET_OBJECTS:rushlight>)
  target_include_directories(fuzzer PRIVATE $<TARGET_PROPERTY:rushlight,INCLUDE_DIRECTORIES>)
  foreach(isa ${instruction_sets})
    target_link_libraries(fuzzer PRIVATE kernels_${isa})
  endforeach()
  target_compile_options(fuzzer PRIVATE ${RUSH_WARNINGS})
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -static-libsan)
  # Beside OpenBLAS.
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
endfunction()

if(RUSH_SANITIZER STREQUAL address)
  cmake_language(DEFER CALL target_sources rushlight PRIVATE tests/robustness/throwing_new.cpp)
  cmake_language(DEFER CALL add_fuzzer)
endif()
