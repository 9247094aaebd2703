#include "cuda/chain.h"

#include <algorithm>
#include <memory>
#include <set>

#include "core/geometry.h"
#include "cuda/families.h"
#include "cuda/walk.h"

namespace rush::cuda {
namespace {

constexpr size_t kMostLinks = 32;

constinit thread_local Chain* current = nullptr;

struct Value {
  bool is_same_as(const Value& other) const {
    return operand.bits.low == other.operand.bits.low && operand.dtype == other.operand.dtype &&
           view->strides == other.view->strides;
  }
  bool may_meet(const Value& other) const {
    if (!view || !other.view) return false;
    const Storage &own = *view->storage, &theirs = *other.view->storage;
    return &own == &theirs || (own.is_fixed && theirs.is_fixed);
  }
  bool is_stored() const {
    return is_written && (view->storage->refs.get() > 1 || view->storage->is_fixed);
  }
  bool has_slot() const { return is_loaded || is_stored(); }

  Operand operand;
  Tensor view;  // In the chain's shape. Null for an immediate.
  bool is_loaded, is_written;
};

struct Link {
  Kernel kernel;
  int first_param;
  List<int, kOperands> values;  // The result, and then the inputs.
};

template <class... Parts>
void add_line(std::string& text, const Parts&... parts) {
  (text.append(describe(parts)), ...).append("\n");
}

}  // namespace

class Chain::Links {
 public:
  // False if the call cannot follow those that wait.
  bool add(const Queue& queue, const Call& call, const rush_tensor& output) {
    if (links_.empty()) stream_ = &queue.stream, shape_ = output.sizes;
    if (stream_ != &queue.stream || links_.size() == kMostLinks ||
        params_.size() + call.params.size() > kChainParams ||
        output.numel != checked_numel(shape_)) {
      return false;
    }
    const auto slots = std::ranges::count_if(values_, &Value::has_slot);
    if (slots + 1 + call.inputs.size() > kChainOperands) return false;

    List<Value, kOperands> used;
    for (int i = 0; i <= call.inputs.size(); ++i) {
      const rush_tensor& tensor = i == 0 ? output : *call.inputs[i - 1];
      Value value{i == 0 ? Operand::in_memory(queue, tensor)
                         : Operand::input(queue, tensor, call.kernel.dtype),
                  {},
                  i > 0,
                  i == 0};
      if (value.operand.tensor) {
        value.view = in_own_shape(tensor, output.sizes);
        value.operand.tensor = value.view.get();
        if (!value.view || clashes(value)) return false;
      }
      used.push_back(std::move(value));
    }
    // The inputs come first, since the result may be one of them.
    Link link{call.kernel, int(params_.size()), List<int, kOperands>::filled(used.size(), 0)};
    for (int i = used.size() - 1; i >= 0; --i) link.values[i] = place_of(std::move(used[i]));
    params_.insert(params_.end(), call.params.begin(), call.params.end());
    links_.push_back(std::move(link));
    return true;
  }

  void run() const {
    Operands operands;
    List<Slot, kChainOperands> slots;
    int key = -1;
    for (int i = 0; i < std::ssize(values_); ++i) {
      const Slot slot{i, values_[i].is_loaded, values_[i].is_stored()};
      if (slot.is_stored) key = operands.size();
      if (!slot.is_loaded && !slot.is_stored) continue;
      slots.push_back(slot);
      operands.push_back(values_[i].operand);
    }
    if (key < 0) return;
    const Axes axes = axes_of(operands, shape_, ~uint64_t{0}, key);
    const Packing packing(operands, axes, {}, key);
    ChainWork work{};
    for (int i = 0; i < operands.size(); ++i) work.walk.operands[i] = operands[i].bits;
    std::ranges::copy(params_, work.params);
    const Queue queue(*stream_);
    CUfunc_st* function =
        queue.card.function(signature(slots, packing), [&] { return program(slots, packing); });
    each_launch(work.walk, axes, operands.size(), packing.width, [&] {
      queue.launch(function, grid_for(work.walk.packs, packing), &work, sizeof work);
    });
  }

 private:
  struct Slot {
    int value;
    bool is_loaded, is_stored;
  };
  using Slots = List<Slot, kChainOperands>;

  // Null if a tensor that broadcasts to `shape` has no strides in the chain's.
  Tensor in_own_shape(const rush_tensor& tensor, const Ints& shape) const {
    const int64_t rank = shape_.size();
    const bool is_whole = tensor.is_contiguous && tensor.numel == checked_numel(shape_);
    // Only the last dimension has to agree, for a row that is the same in all the others.
    const bool is_row = tensor.rank() == 1 && rank > 0 && shape.back() == shape_.back();
    if (!is_whole && !is_row && tensor.numel > 1 && shape != shape_) return {};
    Ints strides = is_whole ? row_major_strides(shape_) : Ints::filled(rank, 0);
    for (int64_t d = 0; d < rank; ++d) {
      if (!is_whole && tensor.numel > 1) strides[d] = broadcast_stride(tensor, d, rank);
      if (shape_[d] == 1) strides[d] = 0;
    }
    Tensor view = alias(tensor);
    view->set_geometry(shape_, strides, tensor.offset);
    return view;
  }

  // Whether one thread would touch what another writes.
  bool clashes(const Value& value) const {
    return std::ranges::any_of(values_, [&](const Value& known) {
      return (known.is_written || value.is_written) && known.may_meet(value) &&
             !known.is_same_as(value);
    });
  }

  int place_of(Value value) {
    for (size_t i = 0; i < values_.size(); ++i) {
      if (!values_[i].may_meet(value) || !values_[i].is_same_as(value)) continue;
      values_[i].is_written |= value.is_written;
      return i;
    }
    values_.push_back(std::move(value));
    return values_.size() - 1;
  }

  // Stands for the program, and is much quicker to make.
  std::string signature(const Slots& slots, const Packing& packing) const {
    std::string text;
    const auto add = [&](auto... words) {
      (text.append(reinterpret_cast<const char*>(&words), sizeof words), ...);
    };
    add(packing.plan(), values_.size(), slots.size());
    for (const Value& value : values_) add(value.operand.dtype);
    for (int i = 0; i < slots.size(); ++i) {
      add(slots[i].value, slots[i].is_loaded, slots[i].is_stored, packing.forms[i]);
    }
    for (const Link& link : links_) {
      add(link.kernel.name, link.kernel.dtype);
      for (const int value : link.values) add(value);
    }
    return text;
  }

  Program program(const Slots& slots, const Packing& packing) const {
    std::string text;
    add_line(text,
             "#include \"cuda/kernels/chain.h\"\n#undef RUSH_KERNEL\n#define RUSH_KERNEL(...)");
    std::set<std::pair<std::string_view, DType>> included;
    for (const Link& link : links_) {
      if (!included.emplace(link.kernel.name, link.kernel.dtype).second) continue;
      add_line(text,
               "#undef RUSH_BUILDS\n#define RUSH_BUILDS(code) (code == ", code(link.kernel.dtype),
               ")\n", generated_source(link.kernel.name));
    }
    add_line(text, "namespace rush::cuda {\nRUSH_INLINE void chain(const ChainWork& work) {");
    add_line(text, "  Packs<", slots.size(), "> packs;");
    add_line(text, "  packs.find(work.walk, {}, first_pack(), blockDim.x);");
    for (size_t i = 0; i < values_.size(); ++i) {
      add_line(text, "  Values<", code(values_[i].operand.dtype), "> v", i, ";");
    }
    const auto move = [&](const char* verb, bool Slot::* is_wanted) {
      for (int i = 0; i < slots.size(); ++i) {
        if (!(slots[i].*is_wanted)) continue;
        add_line(text, "  packs.", verb, "(work.walk, ", i, ", ", packing.forms[i], ", v",
                 slots[i].value, ");");
      }
    };
    move("read", &Slot::is_loaded);
    for (const Link& link : links_) {
      std::string values;
      for (const int value : link.values) values += ", v" + describe(value);
      add_line(text, "  apply<op_", link.kernel.name, "_", suffix_of(link.kernel.dtype),
               ">(work.params + ", link.first_param, values, ");");
    }
    move("write", &Slot::is_stored);
    add_line(text, "}\nRUSH_KERNEL_OF(kMostThreads, chain, chain)\n}");
    return {text, "run_chain", options_for_generated(packing.plan())};
  }

  Stream* stream_ = nullptr;
  Ints shape_;
  std::vector<Value> values_;
  std::vector<Link> links_;
  std::vector<rush_param> params_;
};

void Chain::begin() {
  finish_current();
  outer_ = std::exchange(current, this);
}

void Chain::end() {
  current = outer_;
  delete links_;
}

void Chain::finish_current() {
  if (!current || !current->links_) return;
  // Its own launch must find nothing waiting.
  std::unique_ptr<Links>(std::exchange(current->links_, nullptr))->run();
}

bool Chain::defer(const Queue& queue, const Call& call, const rush_tensor& output) {
  if (!current) return false;
  if (current->links_ && current->links_->add(queue, call, output)) return true;
  finish_current();
  current->links_ = new Links;
  return current->links_->add(queue, call, output);
}

}  // namespace rush::cuda
