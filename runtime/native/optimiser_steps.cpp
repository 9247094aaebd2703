#include "native/optimiser_steps.h"

#include <cmath>

#include "core/geometry.h"
#include "cpu/blocks.h"
#include "cuda/layers.h"
#include "native/layer_support.h"

namespace rush::native {
namespace {

// A parameter, its gradient and its state, with one dense layout.
class Operands {
 public:
  explicit Operands(Tensors given) : given_(std::move(given)), used_(given_) {
    const rush_tensor& parameter = *given_[0];
    bool are_alike = parameter.is_contiguous || is_dense(parameter), has_bits = false;
    for (const Tensor& tensor : given_) {
      if (!tensor) continue;
      if (tensor->sizes != parameter.sizes || tensor->dtype != parameter.dtype) {
        fail(RUSH_RUNTIME_ERROR, "the parameter is ", parameter.dtype, parameter.sizes,
             ", but its gradient or state is ", tensor->dtype, tensor->sizes);
      }
      are_alike &= tensor->strides == parameter.strides && !tensor->has_bits();
      has_bits |= tensor->has_bits();
    }
    // A card's kernels take any layout and dtype.
    if (is_card(parameter.device) ? !has_bits : are_alike) return;
    for (Tensor& tensor : used_) tensor = packed_if_given(tensor, dtype());
  }

  DType dtype() const { return facts(given_[0]->dtype).compute; }

  // Calls step(addresses, count) on runs of elements that are of dtype().
  void update(auto step) const {
    parallel_for(used_[0]->numel, 8192, [&](int64_t begin, int64_t end) {
      if (used_[0]->dtype != dtype()) return update_widened(step, begin, end);
      void* addresses[kMost] = {};
      for (int64_t i = 0; i < used_.size(); ++i) addresses[i] = element(used_[i], begin);
      step(addresses, end - begin);
    });
    write_back();
  }
  template <class... Arguments>
  void update_on_card(void (*step)(const Tensors&, Arguments...), Arguments... arguments) const {
    for (int64_t i = 0; i < used_.size(); ++i) {
      if (i != kGrad && used_[i]) check_writable(*used_[i]);
    }
    step(used_, arguments...);
    write_back();
  }

 private:
  static constexpr int kGrad = 1, kMost = 5;

  void update_widened(auto step, int64_t begin, int64_t end) const {
    constexpr int64_t kRun = 1024;
    alignas(64) float wide[kMost][kRun];
    void* addresses[kMost] = {};
    const DType narrow = used_[0]->dtype;
    for (; begin < end; begin += kRun) {
      const int64_t count = std::min(kRun, end - begin);
      for (int64_t i = 0; i < used_.size(); ++i) {
        if (used_[i])
          converter(dtype(), narrow)(count, addresses[i] = wide[i], element(used_[i], begin));
      }
      step(addresses, count);
      for (int64_t i = 0; i < used_.size(); ++i) {
        if (i != kGrad && used_[i])
          converter(narrow, dtype())(count, element(used_[i], begin), wide[i]);
      }
    }
  }

  void write_back() const {
    for (int64_t i = 0; i < used_.size(); ++i) {
      if (i != kGrad && used_[i].get() != given_[i].get()) copy_elements(given_[i], used_[i]);
    }
  }

  Tensors given_, used_;
};

}  // namespace

void descend(const Tensor& parameter, const Tensor& grad, const OptionalTensor& momentum_buffer,
             bool is_first_step, double lr, double momentum, double dampening, double weight_decay,
             bool nesterov, bool maximize) {
  const Operands operands({parameter, grad, momentum_buffer});
  if (goes_to_card(parameter, layer_kernels)) {
    return operands.update_on_card(cuda::descend, is_first_step, lr, momentum, dampening,
                                   weight_decay, nesterov, maximize);
  }
  const auto kernel = layer_kernels(operands.dtype()).sgd;
  operands.update([&](void* const* at, int64_t count) {
    const rush_sgd work{at[0], at[1],    at[2],     maximize ? -1.0 : 1.0, weight_decay,
                        lr,    momentum, dampening, is_first_step,         nesterov};
    kernel(&work, count);
  });
}

void adapt(const Tensor& parameter, const Tensor& grad, const Tensor& mean, const Tensor& spread,
           const OptionalTensor& peak, int64_t step, double lr, double beta1, double beta2,
           double eps, double weight_decay, double shrink, bool maximize) {
  const Operands operands({parameter, grad, mean, spread, peak});
  if (goes_to_card(parameter, layer_kernels)) {
    return operands.update_on_card(cuda::adapt, step, lr, beta1, beta2, eps, weight_decay, shrink,
                                   maximize);
  }
  const auto kernel = layer_kernels(operands.dtype()).adam;
  const double rate = lr / (1 - std::pow(beta1, step)),
               correction = 1 / std::sqrt(1 - std::pow(beta2, step));
  operands.update([&](void* const* at, int64_t count) {
    const rush_adam work{at[0],        at[1],  at[2], at[3], at[4], maximize ? -1.0 : 1.0,
                         weight_decay, shrink, beta1, beta2, rate,  correction,
                         eps};
    kernel(&work, count);
  });
}

}  // namespace rush::native
