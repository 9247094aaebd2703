// The paths and buffers that checkpoints and models are read from and written to.
#pragma once

#include <functional>

#include "io/input.h"
#include "io/output.h"

namespace rush::abi {

// Calls `use` while the file is open.
void read_file(const char* path, bool maps, const std::function<void(const io::Input&)>& use);
io::Input input_in(const void* data, int64_t size);

void write_file(const io::Output& output, const char* path);
// The caller frees `*data` with rush_free.
void give_bytes(const io::Output& output, void** data, int64_t* size);

}  // namespace rush::abi
