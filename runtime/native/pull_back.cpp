#include "native/pull_back.h"

#include "autograd/engine.h"
#include "autograd/history.h"
#include "ops.h"

namespace rush::native {

Tensors stand_ins(const Context& context, const Tensors& tensors) {
  Tensors aliases;
  for (const Tensor& tensor : tensors)
    aliases.push_back(tensor ? ops::alias(context, tensor) : tensor);
  return aliases;
}

Tensors pull_back(const Context& context, const Tensors& outputs, const Tensors& grads,
                  const Tensors& inputs) {
  Tensors roots, seeds, wanted;
  for (int64_t i = 0; i < outputs.size(); ++i) {
    if (!grads[i] || !requires_grad(outputs[i])) continue;
    roots.push_back(outputs[i]);
    seeds.push_back(grads[i]);
  }
  for (const Tensor& input : inputs) {
    if (requires_grad(input)) wanted.push_back(input);
  }
  rush_backward_options options{};
  options.retain_graph = options.create_graph = options.allow_unused = true;
  const Tensors found = gradients(context, roots, seeds, wanted, options);
  Tensors results;
  int64_t next = 0;
  for (const Tensor& input : inputs)
    results.push_back(requires_grad(input) ? found[next++] : Tensor());
  return results;
}

}  // namespace rush::native
