# Assembles an importable package in ${CMAKE_BINARY_DIR}/python, and installs what a wheel needs
# beside the sources.
set(package ${CMAKE_BINARY_DIR}/python/rushlight)
set(generated ${RUSH_GENERATED}/python)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
Python_add_library(_C MODULE WITH_SOABI ${sources} ${generated}/tables.cpp)
target_include_directories(_C PRIVATE src)
target_compile_features(_C PRIVATE cxx_std_20)
target_compile_options(_C PRIVATE ${RUSH_WARNINGS} -fno-plt)
target_link_libraries(_C PRIVATE rushlight)
set_target_properties(
  _C PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib"
                CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Links, so that an edit to a Python file needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB old_links ${package}/*.py)
file(REMOVE ${old_links} ${package}/__init__.py)
file(GLOB entries CONFIGURE_DEPENDS rushlight/*)
list(FILTER entries EXCLUDE REGEX "__pycache__$")
list(APPEND entries ${CMAKE_BINARY_DIR}/include ${CMAKE_BINARY_DIR}/lib ${CMAKE_BINARY_DIR}/share)
foreach(entry ${entries} ${generated}/_C ${generated}/return_types.py)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

# Only a wheel asks for this component. Its prefix is the package's folder.
set(in_wheel DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _C LIBRARY ${in_wheel})
install(DIRECTORY ${generated}/_C ${in_wheel})
install(FILES ${generated}/return_types.py ${in_wheel})
