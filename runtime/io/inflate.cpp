#include "io/inflate.h"

#include <zlib.h>

#include <memory>

namespace rush::io {

void check_inflated_size(const Input& input, std::string_view name, uint64_t size) {
  constexpr int64_t kBaseBytes = 256 << 20, kMaxRatio = 100;
  const uint64_t limit = kBaseBytes + kMaxRatio * uint64_t(input.size());
  if (size <= limit && std::in_range<ptrdiff_t>(size)) return;
  reject("with the entry ", quote(name), " the archive decompresses to ", std::to_string(size),
         " bytes, which exceeds the limit of 256 MiB plus ", kMaxRatio, " times its own ",
         input.size(), " bytes; zip it again without compression");
}

void inflate_entry(const Input& input, std::string_view name, int64_t offset, int64_t deflated_size,
                   char* data, int64_t size) {
  constexpr int64_t kInputChunkBytes = 256 << 10, kOutputChunkBytes = 1 << 30;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);

  std::string chunk;
  int64_t consumed = 0, produced = 0;
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      chunk = input.read(offset + consumed, std::min(kInputChunkBytes, deflated_size - consumed));
      consumed += chunk.size();
      stream.next_in = reinterpret_cast<Bytef*>(chunk.data());
      stream.avail_in = chunk.size();
    }
    const int64_t capacity = std::min(kOutputChunkBytes, size - produced);
    Bytef unused;  // zlib rejects a null pointer, even with no capacity.
    stream.next_out = capacity > 0 ? reinterpret_cast<Bytef*>(data + produced) : &unused;
    stream.avail_out = capacity;
    status = inflate(&stream, Z_NO_FLUSH);
    produced += capacity - stream.avail_out;
  }
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_STREAM_END || produced != size) {
    reject("corrupt zip entry ", quote(name), ": it does not decompress to its declared ", size,
           " bytes", stream.msg ? ": " : "", stream.msg ? stream.msg : "");
  }
}

}  // namespace rush::io
