// A checkpoint that is laid out in full before any of it is written. It copies no tensor.
#pragma once

#include <functional>

#include "io/common.h"

namespace rush::io {

class Output {
 public:
  // Another thread may change a tensor during a save, so its CRC is computed on the copy that is
  // written. A CrcField is four later bytes of the file that receive that CRC.
  struct CrcField {
    size_t segment_index;
  };

  void append(std::string_view bytes);
  // Its elements in row-major order.
  void append(const Tensor& tensor);
  CrcField append_with_crc(const Tensor& tensor);
  void append(CrcField field);

  int64_t size() const { return size_; }
  void write_to(const std::function<void(std::string_view)>& write) const;

 private:
  struct Segment {
    std::string bytes;
    std::vector<std::pair<size_t, CrcField>> crc_fields;  // With their offsets in `bytes`.
    Tensor tensor;                                        // Follows the bytes. May be null.
    bool needs_crc = false;
  };
  Segment& get_open_segment();

  std::vector<Segment> segments_;
  int64_t size_ = 0;
};

// The tensor itself if its elements lie in row-major order in host memory, or else such a copy.
Tensor packed_on_host(const Tensor& tensor);
// Of a tensor that is packed on the host.
inline std::string_view view_of(const Tensor& tensor) {
  return {tensor->data(), static_cast<size_t>(tensor->numel * item_size(tensor->dtype))};
}

}  // namespace rush::io
