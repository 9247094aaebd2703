// Functions whose backward step is the host's.
#pragma once

#include "autograd/node.h"

namespace rush {

// The host's backward step, and the duty to destroy its data.
class CustomBackward {
 public:
  explicit CustomBackward(const rush_custom_function& given)
      : function(given.backward), user_data(given.user_data), destroy_(given.destroy) {}
  CustomBackward(CustomBackward&& other) noexcept
      : function(other.function),
        user_data(other.user_data),
        destroy_(std::exchange(other.destroy_, nullptr)) {}
  ~CustomBackward() {
    if (destroy_) destroy_(user_data);
  }

  rush_destructor get_destructor() const { return destroy_; }

  const rush_custom_backward function;
  void* const user_data;

 private:
  rush_destructor destroy_;
};

// See rush_custom_function.
struct CustomCall {
  std::string_view name;
  Tensors inputs, outputs, saved, dirty, non_differentiable;
};

Tensors record_function(const Context& context, const CustomCall& call, CustomBackward backward);

}  // namespace rush
