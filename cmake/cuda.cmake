# The CUDA kernels are text in the library, which NVRTC compiles on first use. No toolkit is needed.
file(GLOB embedded_headers runtime/cuda/kernels/*.h runtime/kernels/*.h runtime/kernels/maths/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded_headers})
file(GLOB embedded_sources ${RUSH_GENERATED}/cuda/*.cpp)
target_sources(rushlight PRIVATE ${embedded_sources})
