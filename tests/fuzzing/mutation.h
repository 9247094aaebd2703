// Each of these changes `data` in place, and returns its new size, which is at most `room`.
#pragma once

#include <cstddef>

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t room);

// The result is JSON too.
size_t mutate_json(char* data, size_t size, size_t room, unsigned seed);
