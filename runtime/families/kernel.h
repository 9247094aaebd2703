// What the generator tells the runtime about a kernel, and the dtypes that follow from it.
#pragma once

#include <span>

#include "core/tensor.h"
#include "kernels/families.h"

namespace rush {

// The values of `promote:` and `result:` in ops.yaml.
enum class Promote : int8_t {
  common,
  int_to_float,
  int_to_long,
  compare,
  first,
  same,
  widest,
  bool_
};
enum class Produce : int8_t { same, bool_, real, complex };

struct KernelRules {
  const char* name;
  Promote promote;
  Produce produce;
  uint8_t categories;  // A bit for each Category that it accepts.
  uint8_t masks;       // A bit for each input that is bool, and takes no part in promotion.
  int16_t cost;        // Of one element, where an addition costs 1.
};

// An argument that is the same for every element.
struct Parameter {
  Scalar value;
  Produce type;
};

using Inputs = std::span<const rush_tensor* const>;
using Parameters = std::span<const Parameter>;

inline DType produced(Produce produce, DType dtype) {
  if (produce == Produce::same) return dtype;
  if (produce == Produce::bool_) return DType::bool_;
  return produce == Produce::real ? facts(dtype).real : facts(dtype).complex;
}

[[noreturn]] void fail_dtype(DType dtype);

// The dtype that the inputs have together, before the op's own rule.
DType common_dtype(const KernelRules& rules, Inputs inputs);

// A kernel made ready for one call.
struct Invocation {
  // `common` is from common_dtype(). With `is_chosen`, the caller asked for it, so it stays.
  Invocation(const KernelRules& kernel_rules, DType common, Parameters parameters,
             bool is_chosen = false)
      : rules(kernel_rules), promoted(common), param_count(parameters.size()) {
    const Promote promote = rules.promote;
    if (promote == Promote::int_to_float && !is_inexact(common)) {
      if (is_chosen) fail_dtype(common);
      promoted = default_dtype();
    } else if (promote == Promote::int_to_long && !is_inexact(common) && !is_chosen) {
      promoted = DType::int64;
    }
    if (!(rules.categories >> static_cast<int>(category(promoted)) & 1)) fail_dtype(common);
    if (promote == Promote::bool_) promoted = DType::bool_;
    compute = promote == Promote::widest ? widest(promoted) : facts(promoted).compute;
    for (size_t i = 0; i < parameters.size(); ++i) {
      params[i] = parameters[i].value.to_element(produced(parameters[i].type, compute));
    }
  }

  DType result() const { return produced(rules.produce, promoted); }
  // What the kernel itself reads and writes.
  DType input_dtype(int input) const { return masks >> input & 1 ? DType::bool_ : compute; }
  DType output_dtype() const { return produced(rules.produce, compute); }

  const KernelRules& rules;
  DType promoted, compute;
  uint8_t masks = rules.masks, param_count;
  rush_param params[RUSH_MAX_PARAMS];

 private:
  static DType widest(DType dtype);
};

// The inputs of one call, any of which a copy can stand in for.
class InputList {
 public:
  explicit InputList(Inputs inputs) : size_(inputs.size()) {
    for (int i = 0; i < size_; ++i) {
      items_[i] = inputs[i];
      if (inputs[i]->has_bits()) [[unlikely]]
        convert(i, inputs[i]->dtype);
    }
  }

  // Replaces an input with a copy.
  void convert(int index, DType dtype);
  Ints broadcast_shape() const;
  Device device() const;

  int size() const { return size_; }
  const rush_tensor& operator[](int index) const { return *items_[index]; }
  operator Inputs() const { return {items_, static_cast<size_t>(size_)}; }

 private:
  int size_;
  const rush_tensor* items_[RUSH_MAX_INPUTS];
  Tensors copies_;
};

}  // namespace rush
