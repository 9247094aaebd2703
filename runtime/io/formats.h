// The formats of a checkpoint.
#pragma once

#include "io/input.h"
#include "io/output.h"
#include "io/storages.h"

namespace rush::io {

struct Loaded {
  Value value;
  int64_t end;  // Where the checkpoint stops in its input.
};

// Tells the format from the first bytes.
Loaded load(const Input& input, const rush_load_options& options);
Output lay_out(const rush_value& value, rush_checkpoint_format format);

// Each `read` declares the storages, and leaves them to be filled.
Loaded read_torch(const Input& input, Storages& storages);
Loaded read_torch_legacy(const Input& input, Storages& storages);
Loaded read_safetensors(const Input& input, Storages& storages);
Output write_torch(const rush_value& value);
Output write_torch_legacy(const rush_value& value);
Output write_safetensors(const rush_value& value);

}  // namespace rush::io
