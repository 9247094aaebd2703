// The bytes of a checkpoint, wherever they come from.
#pragma once

#include <functional>

#include "io/common.h"

namespace rush::io {

class Input {
 public:
  using Read = std::function<void(int64_t offset, char* data, int64_t size)>;
  enum class Threads : bool { one, many };

  Input(int64_t size, Read read, Threads threads, Ref<Storage> mapping = {})
      : size_(size), read_(std::move(read)), threads_(threads), mapping_(std::move(mapping)) {}

  int64_t size() const { return size_; }
  Threads threads() const { return threads_; }
  // All the bytes in memory, which tensors may share, or null.
  const Ref<Storage>& mapping() const { return mapping_; }

  // These throw if the bytes are not all there.
  void check_range(uint64_t offset, uint64_t size) const {
    if (offset > uint64_t(size_) || size > size_ - offset) {
      reject("the file is cut short or damaged: it has ", size_, " bytes, but needs ",
             std::to_string(size), " at offset ", std::to_string(offset));
    }
  }
  void read(int64_t offset, char* data, int64_t size) const {
    check_range(offset, size);
    if (size > 0) read_(offset, data, size);
  }
  std::string read(uint64_t offset, uint64_t size) const {
    check_range(offset, size);
    std::string bytes(size, '\0');
    read(offset, bytes.data(), size);
    return bytes;
  }

 private:
  int64_t size_;
  Read read_;
  Threads threads_;
  Ref<Storage> mapping_;
};

}  // namespace rush::io
