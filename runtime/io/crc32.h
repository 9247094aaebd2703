// The CRC-32 of zip archives.
#pragma once

#include <cstdint>

namespace rush::io {

// Continues `crc`, which is 0 for no bytes.
uint32_t crc32(uint32_t crc, const char* data, int64_t size);
// The CRC of two runs of bytes, one after the other.
uint32_t join_crc32(uint32_t first, uint32_t second, int64_t second_size);
// The CRC of `data`, on all threads.
uint32_t parallel_crc32(const char* data, int64_t size);

}  // namespace rush::io
