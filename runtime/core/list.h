// A vector that keeps its first few items inside itself.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

namespace rush {

// New memory for `capacity` items, which starts with the `size` items at `items`.
void* regrow_list(const void* items, int64_t size, int64_t capacity, size_t item_bytes);

// Items are moved by copying their bytes, so they must not point into themselves.
template <class T, int kInline>
class List {
 public:
  List() {}
  List(std::initializer_list<T> items) { append(items.begin(), items.size()); }
  List(const T* items, int64_t count) { append(items, count); }
  List(const List& other) { copy(other); }
  List(List&& other) noexcept { take(other); }
  List& operator=(const List& other) {
    if (this != &other) {
      clear();
      copy(other);
    }
    return *this;
  }
  List& operator=(List&& other) noexcept {
    if (this != &other) {
      this->~List();
      take(other);
    }
    return *this;
  }
  ~List() {
    clear();
    if (is_on_heap()) std::free(heap_);
  }

  static List filled(int64_t count, const T& item) {
    List list;
    list.reserve(count);
    while (list.size_ < count) new (list.data() + list.size_++) T(item);
    return list;
  }

  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return is_on_heap() ? heap_ : reinterpret_cast<T*>(inline_); }
  const T* data() const { return const_cast<List*>(this)->data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](int64_t index) { return data()[index]; }
  const T& operator[](int64_t index) const { return data()[index]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void push_back(T item) {
    if (size_ == capacity_) [[unlikely]]
      reserve(2 * int64_t{capacity_});
    new (data() + size_++) T(std::move(item));
  }
  void pop_back() { data()[--size_].~T(); }
  void append(const T* items, int64_t count) {
    reserve(size_ + count);
    T* next = end();
    for (int64_t i = 0; i < count; ++i) new (next + i) T(items[i]);
    size_ += count;
  }
  void clear() {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      for (T& item : *this) item.~T();
    }
    size_ = 0;
  }
  void reserve(int64_t capacity) {
    if (capacity > capacity_) [[unlikely]]
      grow(capacity);
  }

  friend bool operator==(const List& left, const List& right) {
    if (left.size_ != right.size_) return false;
    const T *a = left.data(), *b = right.data();
    for (int64_t i = 0; i < left.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  bool is_on_heap() const { return capacity_ > kInline; }

  [[gnu::noinline]] void grow(int64_t capacity) {
    void* grown = regrow_list(data(), size_, capacity, sizeof(T));
    if (is_on_heap()) std::free(heap_);
    heap_ = static_cast<T*>(grown);
    capacity_ = static_cast<int32_t>(capacity);
  }

  void copy(const List& other) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (!is_on_heap() && !other.is_on_heap()) [[likely]] {
        std::memcpy(inline_, other.inline_, sizeof inline_);
        size_ = other.size_;
        return;
      }
    }
    append_outlined(other);
  }
  [[gnu::noinline]] void append_outlined(const List& other) { append(other.data(), other.size_); }

  void take(List& other) {
    std::memcpy(inline_, other.inline_, sizeof inline_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, kInline);
  }

  int32_t size_ = 0;
  int32_t capacity_ = kInline;
  union {
    T* heap_;
    alignas(T) unsigned char inline_[kInline * sizeof(T)];
  };
};

using Ints = List<int64_t, 6>;

// "[2, 3]"
std::string describe(const Ints& values);

}  // namespace rush
