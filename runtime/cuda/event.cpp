#include "cuda/event.h"

#include "cuda/card.h"

namespace rush::cuda {

Event::Event(Stream& stream, bool keeps_time) {
  const ContextGuard guard(stream.card.context);
  check(driver().cuEventCreate(&handle_, keeps_time ? 0 : kEventWithoutTiming));
  if (const int result = driver().cuEventRecord(handle_, stream.handle)) {
    driver().cuEventDestroy(handle_);
    fail_in_driver(result);
  }
}

Event::~Event() {
  if (handle_) driver().cuEventDestroy(handle_);
}

float Event::milliseconds_until(const Event& later) const {
  float milliseconds;
  check(driver().cuEventElapsedTime(&milliseconds, handle_, later.handle_));
  return milliseconds;
}

}  // namespace rush::cuda
