// Shows an observer the steps of a backward pass or of a model. See rush_observer.step.
#pragma once

#include <utility>

#include "core/context.h"

namespace rush {

inline bool watches_steps(const Context& context) {
  return context.observer && context.observer->step;
}

// While it lives, such an observer is taken out of the context.
class ObservedStep {
 public:
  ObservedStep(Context& context, const char* name) : context_(context) {
    if (!watches_steps(context)) [[likely]]
      return;
    observer_ = std::exchange(context.observer, nullptr);
    observer_->step(observer_->user_data, name);
  }
  ~ObservedStep() {
    if (!observer_) return;
    observer_->step(observer_->user_data, nullptr);
    context_.observer = observer_;
  }
  ObservedStep(const ObservedStep&) = delete;

 private:
  Context& context_;
  const rush_observer* observer_ = nullptr;
};

}  // namespace rush
