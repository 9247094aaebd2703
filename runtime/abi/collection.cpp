#include "abi/boundary.h"
#include "autograd/engine.h"
#include "autograd/release.h"

using namespace rush;

rush_error* rush_backward_and_release(const rush_context* context, rush_tensor* output,
                                      rush_tensor* output_grad, rush_backward_options options) {
  return abi::guarded("backward", [&] {
    const uint64_t freed_before = freed_node_count;
    backward(Context(context), {abi::tensor(output, "output")}, {Tensor::share(output_grad)}, {},
             options);
    if (freed_node_count != freed_before) release_history(*output);
  });
}
