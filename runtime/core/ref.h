// An owning pointer to an object that counts its own references.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace rush {

class RefCount {
 public:
  void add() { count_.fetch_add(1, std::memory_order_relaxed); }
  // Whether that was the last reference. A sole owner skips the locked instruction.
  bool drop() { return get() == 1 || count_.fetch_sub(1, std::memory_order_acq_rel) == 1; }
  int64_t get() const { return count_.load(std::memory_order_acquire); }

 private:
  std::atomic<int64_t> count_{1};
};

// T has the free functions retain(T*) and release(T*).
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) retain(object_);
  }
  Ref(Ref&& other) noexcept : object_(other.leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) release(object_);
  }

  // Takes over a reference that the caller had.
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  static Ref share(T* object) {
    if (object) retain(object);
    return adopt(object);
  }
  // Hands the reference to the caller.
  T* leak() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace rush
