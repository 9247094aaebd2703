// An observer inside the runtime. Unlike a rush_observer's callbacks, it sees each op's context
// and may replace its result.
#pragma once

#include <functional>

#include "dispatch/table.h"

namespace rush {

class Interceptor {
 public:
  Interceptor() = default;
  Interceptor(const Interceptor&) = delete;
  virtual ~Interceptor() = default;

  // Null unless the context's observer came from get_observer().
  static Interceptor* find(const Context& context) {
    const rush_observer* observer = context.observer;
    return observer && observer->before == mark_observer
               ? static_cast<Interceptor*>(observer->user_data)
               : nullptr;
  }
  const rush_observer* get_observer() const { return &observer_; }

  // `context` has no observer. `call` runs the op.
  virtual Value intercept(const Context& context, const rush_op& op,
                          std::span<const Value> arguments, const std::function<Value()>& call) = 0;

 private:
  // Only its address is used.
  static rush_error* mark_observer(void*, const rush_op*, const rush_value*);

  const rush_observer observer_{mark_observer, nullptr, this, nullptr};
};

}  // namespace rush
