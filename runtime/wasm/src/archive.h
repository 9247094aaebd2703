// A compact encoding of fields, which only the process that wrote it reads. Writer and Reader have
// the same calls, so that one function can list a type's fields for both.
#pragma once

#include <atomic>
#include <string>

#include "core/list.h"

namespace rush::eviction {

class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}

  void operator()(const auto&... fields) { (write(fields), ...); }
  void transfer_bytes(const void* data, size_t count) {
    bytes_.append(static_cast<const char*>(data), count);
  }
  void transfer_list(auto& list, auto transfer_item) {
    write(list.size());
    for (auto& item : list) transfer_item(item);
  }

 private:
  // A zigzag varint: seven bits to a byte.
  void write_integer(int64_t value) {
    uint64_t bits = uint64_t(value) << 1 ^ uint64_t(value >> 63);
    for (; bits >= 0x80; bits >>= 7) bytes_.push_back(char(bits | 0x80));
    bytes_.push_back(char(bits));
  }
  // An integer, an enum, a pointer or an atomic.
  void write(const auto& value) { write_integer(int64_t(value)); }
  template <class T, int kInline>
  void write(const List<T, kInline>& list) {
    transfer_list(list, [&](T item) { write(item); });
  }

  std::string& bytes_;
};

class Reader {
 public:
  explicit Reader(const char* bytes) : position_(bytes) {}

  void operator()(auto&... fields) { (read(fields), ...); }
  void transfer_bytes(void* data, size_t count) {
    if (count) std::memcpy(data, std::exchange(position_, position_ + count), count);
  }
  void transfer_list(auto& list, auto transfer_item) {
    list.clear();
    for (int64_t count = read_integer(); count > 0; --count) {
      list.push_back({});
      transfer_item(list.back());
    }
  }
  int64_t read_integer() {
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      const uint8_t byte = *position_++;
      bits |= uint64_t(byte & 0x7f) << shift;
      if (byte < 0x80) return int64_t(bits >> 1 ^ -(bits & 1));
    }
  }

 private:
  template <class T>
  void read(T& value) {
    value = T(read_integer());
  }
  void read(std::atomic<int64_t>& value) { value = read_integer(); }
  template <class T, int kInline>
  void read(List<T, kInline>& list) {
    transfer_list(list, [&](T& item) { read(item); });
  }

  const char* position_;
};

}  // namespace rush::eviction
