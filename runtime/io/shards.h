// A state dict split over several files, with an index such as model.safetensors.index.json.
#pragma once

#include <functional>

#include "io/input.h"

namespace rush::io {

bool is_shard_index(const Input& input);

// Loads a shard, given its path relative to the index's directory.
using LoadShard = std::function<Value(const std::string& relative_path)>;
// The tensors of all shards as one dict, in the order of the index's "weight_map".
// bindings/js/src/shards.ts does the same for WebAssembly, which has no file system.
Value load_shards(const Input& index, const LoadShard& load_shard);

}  // namespace rush::io
