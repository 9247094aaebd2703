// Decompresses the deflated entries of a zip archive, with zlib.
#pragma once

#include "io/input.h"

namespace rush::io {

// Throws if `size`, of one entry or of all storages up to `name`, exceeds the decompression limit.
void check_inflated_size(const Input& input, std::string_view name, uint64_t size);

// Throws unless the raw deflate stream at `offset` decompresses to exactly `size` bytes.
void inflate_entry(const Input& input, std::string_view name, int64_t offset, int64_t deflated_size,
                   char* data, int64_t size);

}  // namespace rush::io
