#include "io/formats.h"

#include "io/pickle.h"
#include "io/shards.h"
#include "io/zip.h"

namespace rush::io {
namespace {

Loaded read_any(const Input& input, Storages& storages) {
  if (input.size() == 0) reject("the file is empty");
  const std::string start = input.read(0, std::min<int64_t>(input.size(), 40));
  if (start.size() > sizeof(uint64_t) && start[sizeof(uint64_t)] == '{' &&
      read_number<uint64_t>(start.data()) <= UINT32_MAX) {
    return read_safetensors(input, storages);
  }
  if (start.starts_with(kZipMagic)) return read_torch(input, storages);
  if (Opcode(start[0]) == Opcode::proto) return read_torch_legacy(input, storages);
  reject("the file is neither a PyTorch checkpoint nor safetensors: it starts with ", quote(start));
}

}  // namespace

Loaded load(const Input& input, const rush_load_options& options) {
  if (is_shard_index(input)) {
    reject("the file is JSON; a shard index can be loaded only from its path");
  }
  Storages storages(input, options);
  Loaded loaded = (options.only_safetensors ? read_safetensors : read_any)(input, storages);
  storages.fill();
  return loaded;
}

Output lay_out(const rush_value& value, rush_checkpoint_format format) {
  if (format == RUSH_FORMAT_TORCH) return write_torch(value);
  if (format == RUSH_FORMAT_TORCH_LEGACY) return write_torch_legacy(value);
  if (format == RUSH_FORMAT_SAFETENSORS) return write_safetensors(value);
  fail(RUSH_VALUE_ERROR, "the format ", format, " is unknown");
}

}  // namespace rush::io
