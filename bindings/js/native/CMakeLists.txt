# rushlight.wasm, a part of the project in runtime/wasm. It needs none of Emscripten's JavaScript.
add_executable(rushlight bridge.c checkpoints.c commands.c frame.c models.c wasm.c
                         ${root}/runtime/wasm/src/heap.c ${RUSH_GENERATED}/js/ops.c)
target_include_directories(rushlight PRIVATE .)
target_compile_options(rushlight PRIVATE -O2 ${warnings})
set_source_files_properties(${RUSH_GENERATED}/js/ops.c PROPERTIES COMPILE_OPTIONS -Os)
target_link_libraries(rushlight PRIVATE runtime)
target_link_options(
  rushlight PRIVATE --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH
                    -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=2MB)
set_target_properties(rushlight PROPERTIES SUFFIX .wasm LINKER_LANGUAGE CXX
                                           RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
