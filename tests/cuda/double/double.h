// What the doubles of the driver, NVRTC and cuBLAS share.
#pragma once

#include <cuda.h>

#include <functional>
#include <string>

// Adds to a figure that tests read with double_count().
void count(const char* name);
// Gives a stream work, which runs only once something waits for it.
CUresult enqueue(CUstream stream, std::function<void()> work);
// Whether the bytes lie in one allocation of the current context.
bool is_on_device(const void* address, size_t bytes);

// An image from the double of NVRTC is this, a variant, a space, and a shared library's path.
constexpr char kHostImage[] = "host code ";
