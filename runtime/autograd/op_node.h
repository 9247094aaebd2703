// The node of every registry op. The generated code saves what its formulas use, and reads it back
// in the same order.
#pragma once

#include "autograd/saved.h"
#include "core/target.h"

namespace rush {

class Backward;

struct Derivative {
  const char* name;
  void (*apply)(const Context& context, Backward& step);
};

// How much of a tensor the needed formulas read.
enum class Keep { nothing, meta, elements };

class OpNode : public Node {
 public:
  OpNode(const Context& context, const Derivative& derivative, const rush_tensor* overwritten);
  const char* name() const override { return derivative_.name; }
  void rename(const char* name) override { derivative_.name = name; }
  void run(Step& step) override;
  void visit_members(OwnershipTraversal& traversal) const override;

  // Each argument that has a gradient is one input, or one for each item.
  void add_argument(const Tensor& tensor);
  void add_argument(const Tensors& tensors);
  bool needs(int argument) const;

  void save(const Tensor& tensor, Keep keep);
  void save(const Tensors& tensors, Keep keep);
  void save_result(const Tensor& tensor, int64_t output, Keep keep);
  void save(const Ints& values);
  void save(const std::optional<Ints>& values);
  void save(std::string_view text);
  void save(std::optional<std::string_view> text);
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void save(const T& value) {
    save_bytes(&value, sizeof value);
  }

 private:
  friend class Backward;
  void save_bytes(const void* bytes, size_t count);
  int64_t first_input(int argument) const { return argument ? argument_ends_[argument - 1] : 0; }

  Derivative derivative_;
  // These two serve only while the op runs.
  const Context& context_;
  const rush_tensor* overwritten_;
  List<int32_t, 4> argument_ends_;
  SavedTensors tensors_;
  Ints words_;
};

class Backward {
 public:
  Backward(OpNode& node, Step& step);

  const Tensors& grads() const { return step_.grads; }
  // The gradient of the first result, or zeros if none arrived.
  const Tensor& grad();
  bool needs(int argument) const;
  // Whether one kernel may stand in for the ops of a formula.
  // In half precision a formula rounds after each step, as PyTorch's do.
  bool may_fuse() const {
    const DType dtype = node_.outputs[0].dtype;
    return !step_.context.records() && !step_.context.observer && facts(dtype).compute == dtype;
  }
  // The gradient's own memory, as the place for a result like it, if nothing else can see it.
  Target spare_grad();
  void set(int argument, Tensor grad);
  void set(int argument, const Tensors& grads);
  // If a graph is recorded, makes each gradient depend on its input, with a derivative of zero.
  void attach_to_inputs();

  template <class T>
  T take() {
    T value;
    take(value);
    return value;
  }

 private:
  void take(Tensor& tensor);
  void take(Tensors& tensors);
  void take(Ints& values);
  void take(std::optional<Ints>& values);
  void take(std::string_view& text);
  void take(std::optional<std::string_view>& text);
  template <class T>
  void take(T& value) {
    std::memcpy(&value, take_bytes(sizeof value), sizeof value);
  }
  const void* take_bytes(size_t count);

  OpNode& node_;
  Step& step_;
  Tensors tensors_;
  Tensor zeros_;
  int64_t next_tensor_ = 0, next_word_ = 0;
};

}  // namespace rush
