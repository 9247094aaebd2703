# What C and Go programs need. The build folder, an install prefix and the Python package all have
# this layout, and each can be moved, since every path in it is relative:
#
#   include/rushlight.h
#   lib/                  the library, OpenBLAS, pkgconfig/ and cmake/rushlight/
#   share/rushlight/      LICENSE, with those of what the library bundles, and go/, the Go module
include(CMakePackageConfigHelpers)

set(go_module ${CMAKE_BINARY_DIR}/share/rushlight/go)
set(cmake_package ${CMAKE_BINARY_DIR}/lib/cmake/rushlight)

# Makes `folder` hold copies of the files that follow, and nothing else. One from a Go package keeps
# its place in the module.
function(mirror_files folder)
  file(GLOB_RECURSE leftovers ${folder}/*)
  foreach(source ${ARGN})
    string(REGEX REPLACE "^.*/(bindings/go|generated/go|generated/include)/" "" name ${source})
    string(REPLACE ${PROJECT_SOURCE_DIR}/ "" name ${name})
    list(REMOVE_ITEM leftovers ${folder}/${name})
    configure_file(${source} ${folder}/${name} COPYONLY)
  endforeach()
  if(leftovers)
    file(REMOVE ${leftovers})
  endif()
endfunction()

set(header ${RUSH_GENERATED}/include/rushlight.h)
mirror_files(${CMAKE_BINARY_DIR}/include ${header})

# The build's generated files replace the ones that the tree keeps, so that RUSH_OPS reaches Go.
file(GLOB_RECURSE go_sources CONFIGURE_DEPENDS bindings/go/*.go bindings/go/go.mod)
file(GLOB_RECURSE generated_go_sources ${RUSH_GENERATED}/go/*)
foreach(generated ${generated_go_sources})
  string(REPLACE ${RUSH_GENERATED}/go ${PROJECT_SOURCE_DIR}/bindings/go kept ${generated})
  list(REMOVE_ITEM go_sources ${kept})
endforeach()
mirror_files(${go_module} ${go_sources} ${generated_go_sources} ${header}
             ${PROJECT_SOURCE_DIR}/LICENSE)

execute_process(COMMAND ${Python_EXECUTABLE} tools/licences.py
                        ${CMAKE_BINARY_DIR}/share/rushlight/LICENSE --openblas
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)

configure_file(cmake/rushlight.pc.in lib/pkgconfig/rushlight.pc @ONLY)
configure_file(cmake/rushlight-config.cmake ${cmake_package}/rushlight-config.cmake COPYONLY)
write_basic_package_version_file(${cmake_package}/rushlight-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)

install(TARGETS rushlight LIBRARY DESTINATION lib COMPONENT native)
install(FILES ${blas_libraries} DESTINATION lib COMPONENT native)
install(DIRECTORY ${CMAKE_BINARY_DIR}/lib/pkgconfig ${CMAKE_BINARY_DIR}/lib/cmake DESTINATION lib
        COMPONENT native)
install(DIRECTORY ${CMAKE_BINARY_DIR}/include ${CMAKE_BINARY_DIR}/share DESTINATION .
        COMPONENT native)
