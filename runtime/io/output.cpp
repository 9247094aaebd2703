#include "io/output.h"

#include "core/copy.h"
#include "core/geometry.h"
#include "io/crc32.h"

namespace rush::io {

Output::Segment& Output::get_open_segment() {
  return segments_.empty() || segments_.back().tensor ? segments_.emplace_back() : segments_.back();
}

void Output::append(std::string_view bytes) {
  get_open_segment().bytes += bytes;
  size_ += bytes.size();
}

void Output::append(const Tensor& tensor) {
  // The alias keeps the shape and dtype that the layout describes, even if the tensor's change.
  const Tensor& snapshot = get_open_segment().tensor = alias(*tensor);
  if (__builtin_add_overflow(size_, checked_bytes(snapshot->numel, snapshot->dtype), &size_)) {
    fail(RUSH_OVERFLOW_ERROR, "the tensors are too large for one file");
  }
}

Output::CrcField Output::append_with_crc(const Tensor& tensor) {
  append(tensor);
  segments_.back().needs_crc = true;
  return {segments_.size() - 1};
}

void Output::append(CrcField field) {
  Segment& segment = get_open_segment();
  segment.crc_fields.emplace_back(segment.bytes.size(), field);
  append(std::string(sizeof(uint32_t), '\0'));
}

void Output::write_to(const std::function<void(std::string_view)>& write) const {
  // The buffer stays in the CPU cache from the copy to the CRC and the write.
  constexpr size_t kBufferBytes = 256 << 10;
  std::string buffer;
  buffer.reserve(std::min<int64_t>(kBufferBytes, size_));
  const auto flush = [&] {
    if (!buffer.empty()) write(buffer);
    buffer.clear();
  };
  const auto put = [&](std::string_view bytes, uint32_t* crc = nullptr) {
    if (!crc && bytes.size() >= kBufferBytes) return flush(), write(bytes);
    while (!bytes.empty()) {
      const size_t start = buffer.size(), size = std::min(bytes.size(), kBufferBytes - start);
      buffer.append(bytes.data(), size);
      bytes.remove_prefix(size);
      if (crc) *crc = crc32(*crc, buffer.data() + start, size);
      if (buffer.size() == kBufferBytes) flush();
    }
  };
  std::vector<uint32_t> crcs(segments_.size());
  for (size_t index = 0; index < segments_.size(); ++index) {
    const Segment& segment = segments_[index];
    const std::string_view bytes = segment.bytes;
    size_t position = 0;
    for (const auto& [offset, field] : segment.crc_fields) {
      put(bytes.substr(position, offset - position));
      put({reinterpret_cast<const char*>(&crcs[field.segment_index]), sizeof(uint32_t)});
      position = offset + sizeof(uint32_t);
    }
    put(bytes.substr(position));
    if (!segment.tensor) continue;
    put(view_of(packed_on_host(segment.tensor)), segment.needs_crc ? &crcs[index] : nullptr);
  }
  flush();
}

Tensor packed_on_host(const Tensor& tensor) { return packed(on_host(tensor)); }

}  // namespace rush::io
