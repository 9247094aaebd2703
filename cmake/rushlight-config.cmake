# find_package(rushlight) gives the target rushlight::rushlight.
if(NOT TARGET rushlight::rushlight)
  get_filename_component(_rushlight_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(rushlight::rushlight SHARED IMPORTED)
  # CMake drops its own rpath when it installs a program. This one stays.
  set_target_properties(
    rushlight::rushlight
    PROPERTIES IMPORTED_LOCATION "${_rushlight_prefix}/lib/librushlight.so"
               IMPORTED_SONAME librushlight.so
               INTERFACE_INCLUDE_DIRECTORIES "${_rushlight_prefix}/include"
               INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_rushlight_prefix}/lib")
  unset(_rushlight_prefix)
endif()
