// One launch for each parameter, which converts half precision as it reads and writes.
#include <cmath>

#include "cuda/families.h"
#include "cuda/kernels/layers.h"
#include "cuda/layers.h"

namespace rush::cuda {
namespace {

void step(const char* name, const Tensors& tensors, uint64_t options,
          std::initializer_list<double> numbers) {
  const rush_tensor& parameter = *tensors[0];
  const Queue queue(parameter.device);
  Call call{{"layers", name, facts(parameter.dtype).compute}, {}, options};
  for (const Tensor& tensor : tensors) {
    // The kernel ignores what stands in for an absent state.
    call.inputs.push_back(tensor ? tensor.get() : &parameter);
    queue.address_of(*call.inputs.back());
  }
  run_pointwise(queue, call.with(numbers), parameter);
}

}  // namespace

void descend(const Tensors& tensors, bool is_first_step, double lr, double momentum,
             double dampening, double weight_decay, bool nesterov, bool maximize) {
  const uint64_t options = kHasMomentum | is_first_step * kIsFirstStep | nesterov * kIsNesterov;
  step("descend", tensors, tensors[2] ? options : 0,
       {maximize ? -1.0 : 1.0, weight_decay, lr, momentum, 1 - dampening});
}

void adapt(const Tensors& tensors, int64_t number, double lr, double beta1, double beta2,
           double eps, double weight_decay, double shrink, bool maximize) {
  step("adapt", tensors, tensors[4] ? kHasPeak : 0,
       {maximize ? -1.0 : 1.0, weight_decay, shrink, beta1, 1 - beta1, beta2, 1 - beta2,
        lr / (1 - std::pow(beta1, number)), 1 / std::sqrt(1 - std::pow(beta2, number)), eps});
}

}  // namespace rush::cuda
