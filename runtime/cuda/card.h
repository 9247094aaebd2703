// A CUDA device, with its streams and events.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "core/device.h"
#include "cuda/allocator.h"
#include "cuda/compiler.h"
#include "cuda/driver.h"

namespace rush::cuda {
class Card;
}

// A stream lasts as long as the process, since cached memory and cuBLAS refer to it.
struct rush_cuda_stream {
  rush_cuda_stream(rush::cuda::Card& card, CUstream_st* handle) : card(card), handle(handle) {}

  rush::cuda::Card& card;
  CUstream_st* const handle;  // Null for the default stream, which other libraries share.
  std::mutex blas_mutex;
  void* blas = nullptr;
};

namespace rush::cuda {

using Stream = rush_cuda_stream;

class Card final : public Backend {
 public:
  // Throws if this machine has none such. With no index, it is that of the call's stream, or 0.
  static Card& of(Device device);
  // Null unless it has been used.
  static Card* if_in_use(int index);

  void synchronize() const;
  // The call's stream if that is on this card, and otherwise the default one.
  Stream& current_stream();
  Stream& default_stream() { return default_stream_; }
  // Hands out a fixed number of streams in turn.
  Stream& next_stream();

  CUfunc_st* function(const Kernel& kernel, uint64_t variant);
  // `key` stands for the program that make() returns.
  template <class Make>
  CUfunc_st* function(const std::string& key, Make make) {
    return find_or_load(assembled_, key, make);
  }

  void* allocate(int64_t bytes) override { return memory.allocate(bytes, current_stream()); }
  void free(void* address, size_t) noexcept override { memory.free(address); }
  void copy(const rush_tensor& to, const rush_tensor& from) override;
  int32_t run(const PointwiseJob& job) override;
  void run(const ReductionJob& job) override;
  void run(const LinesJob& job) override;

  const Device device;
  std::string name;
  int major, minor, processors;
  CUctx_st* context;
  Allocator memory{*this};

 private:
  using Variant = std::pair<Kernel, uint64_t>;
  struct Hash {
    size_t operator()(const Variant& key) const;
  };

  explicit Card(int index);
  CUfunc_st* load(const Program& program) const;

  // Other threads go on launching while one compiles.
  template <class Table, class Make>
  CUfunc_st* find_or_load(Table& table, const typename Table::key_type& key, Make make) {
    std::unique_lock lock(mutex_);
    if (const auto found = table.find(key); found != table.end()) return found->second;
    lock.unlock();
    CUfunc_st* loaded = load(make());
    lock.lock();
    return table.emplace(key, loaded).first->second;
  }

  Stream default_stream_{*this, nullptr};
  std::mutex mutex_;  // Guards the rest.
  std::deque<Stream> streams_;
  size_t streams_given_ = 0;
  std::unordered_map<Variant, CUfunc_st*, Hash> functions_;
  std::unordered_map<std::string, CUfunc_st*> assembled_;
};

}  // namespace rush::cuda
