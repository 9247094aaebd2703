// Files of the operating system.
#pragma once

#include <string>
#include <string_view>

#include "core/storage.h"

namespace rush::io {

class File {
 public:
  // `name` is for messages.
  explicit File(std::string name) : name_(std::move(name)) {}
  File(const File&) = delete;
  ~File();

  // False, with errno set, if it fails.
  bool try_open(const std::string& path, int flags, int mode = 0666);
  void open(const std::string& path, int flags);
  void close();
  int descriptor() const { return descriptor_; }

  // Throws unless it is a regular file.
  int64_t size() const;
  void read(int64_t offset, char* data, int64_t size) const;
  void write(std::string_view bytes);
  void seek(int64_t offset);
  // Waits until the written bytes are on the disk.
  void sync();
  // A private, writable mapping of the first `size` bytes.
  Ref<Storage> map(int64_t size) const;
  // Whether this process has a live mapping of the same file from `map`.
  bool is_mapped() const;

  // Reports errno.
  [[noreturn]] void fail_to(const char* action) const;

 private:
  std::string name_;
  int descriptor_ = -1;
};

}  // namespace rush::io
