// A point in a stream's work.
#pragma once

#include <utility>

#include "cuda/driver.h"

struct rush_cuda_stream;

namespace rush::cuda {

class Event {
 public:
  // Marks the work that the stream has been given so far.
  explicit Event(rush_cuda_stream& stream, bool keeps_time = false);
  Event(Event&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Event& operator=(Event&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Event();

  bool has_passed() const { return is_done(driver().cuEventQuery(handle_)); }
  void wait() const { check(driver().cuEventSynchronize(handle_)); }
  // Makes the later work of a stream, which may be another library's, wait. Its context is current.
  void hold_back(CUstream_st* stream) const {
    check(driver().cuStreamWaitEvent(stream, handle_, 0));
  }
  float milliseconds_until(const Event& later) const;

 private:
  CUevent_st* handle_ = nullptr;
};

}  // namespace rush::cuda
