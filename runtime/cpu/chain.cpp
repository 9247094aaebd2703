#include "cpu/chain.h"

#include <algorithm>

#include "core/geometry.h"
#include "cpu/backend.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"
#include "cpu/stage.h"

namespace rush {
namespace {

constexpr int64_t kBlock = 512, kWidestItem = 8, kBlockBytes = kBlock * kWidestItem;
// Below these, waiting costs more than it saves.
constexpr int64_t kFewestElements = 4096, kShortestRow = 64;
constexpr size_t kMostLinks = 24;

bool is_row_of(const rush_tensor& row, const rush_tensor& whole) {
  return row.numel == whole.sizes.back() && row.numel == row.sizes.back() &&
         row.numel >= kShortestRow;
}

bool lies_as(const rush_tensor& tensor, const rush_tensor& output) {
  if (tensor.sizes != output.sizes) return false;
  for (int64_t d = 0; d < output.rank(); ++d) {
    if (output.sizes[d] > 1 && tensor.strides[d] != output.strides[d]) return false;
  }
  return is_dense(output);
}

}  // namespace

Chain*& this_threads_chain() {
  static constinit thread_local Chain* chain = nullptr;
  return chain;
}

Chain::Chain() : outer_(std::exchange(this_threads_chain(), this)) { ++chain_count; }

Chain::~Chain() {
  --chain_count;
  this_threads_chain() = outer_;
}

void Eagerly::pause() {
  chain_->finish();
  this_threads_chain() = nullptr;
}

void Chain::defer(PackedProduct product, const rush_tensor& result) {
  finish();
  product_ = std::move(product);
  numel_ = result.numel;
  width_ = result.sizes.back();
  operands_.push_back({Operand::kWhole, result.storage, result.data(), sizeof(float), true, true});
}

bool Chain::defer(const PointwiseJob& job) {
  if (add(job)) return true;
  const auto meets = [&](const rush_tensor* tensor) {
    const auto shares = [&](const Operand& o) { return o.storage.get() == tensor->storage.get(); };
    return tensor->storage->is_fixed || std::ranges::any_of(operands_, shares);
  };
  const bool is_large = job.output.numel >= kFewestElements;
  const bool writes_unseen = product_ && job.output.storage->refs.get() > 1;
  if (is_large || writes_unseen || meets(&job.output) || std::ranges::any_of(job.inputs, meets))
    finish();
  return is_large && add(job);
}

// Its place in the list, one past the end if it is new, or -1 if it clashes with one that is there.
int Chain::place_of(const Operand& operand) const {
  int place = operands_.size();
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& known = operands_[i];
    const bool may_share = known.storage.get() == operand.storage.get() ||
                           (known.storage && known.storage->is_fixed && operand.storage->is_fixed);
    if (!may_share) continue;
    if (known.kind == operand.kind && known.data == operand.data && known.item == operand.item) {
      place = i;
    } else if (known.is_written || operand.is_written) {
      return -1;
    }
  }
  return place;
}

bool Chain::add(const PointwiseJob& job) {
  const rush_tensor& output = job.output;
  const Invocation& invocation = job.invocation;
  const bool can_fail = job.kernel.failing >> static_cast<int>(category(invocation.compute)) & 1;
  if (can_fail || job.kernel.uses_position || links_.size() == kMostLinks) return false;
  if (numel_ ? output.numel != numel_ : output.numel < kFewestElements) return false;
  if (product_) {
    for (const Tensor& read : {product_->input, product_->bias}) {
      if (read && read->storage.get() == output.storage.get()) return false;
    }
  }

  const size_t known = operands_.size();
  int64_t width = width_;
  Link link{entry_for(job.kernel.tables, invocation.compute), {}, {}};
  const auto take = [&](const rush_tensor& tensor, DType dtype, bool is_written) {
    // Blocks follow the order in memory, which all the whole operands of a kernel must share.
    const bool is_in_order =
        output.is_contiguous ? tensor.is_contiguous : tensor.numel == 1 || lies_as(tensor, output);
    if (!is_in_order || item_size(dtype) > kWidestItem) return false;
    Operand operand{Operand::kWhole,  tensor.storage, tensor.data(),
                    item_size(dtype), is_written,     !is_written};
    if (tensor.numel == 1 && !is_written) {
      operand.kind = Operand::kSingle;
      if (place_of(operand) < 0) return false;
      converter(dtype, tensor.dtype)(1, &operand.single, tensor.data());
      operand.storage = {};
      link.operands.push_back(operands_.size());
      operands_.push_back(std::move(operand));
      return true;
    }
    if (tensor.numel != output.numel) {
      if (!is_row_of(tensor, output) || (width && width != tensor.numel)) return false;
      operand.kind = Operand::kRow;
      width = tensor.numel;
    }
    const int place = place_of(operand);
    if (tensor.dtype != dtype || place < 0) return false;
    if (place == std::ssize(operands_)) operands_.push_back(std::move(operand));
    link.operands.push_back(place);
    return true;
  };
  // The inputs come first, so that an operand that is both counts as read first.
  bool fits = true;
  for (size_t i = 0; fits && i < job.inputs.size(); ++i) {
    fits = job.kernel.unread >> i & 1 || take(*job.inputs[i], invocation.input_dtype(i), false);
  }
  if (!fits || !take(output, invocation.output_dtype(), true)) {
    operands_.erase(operands_.begin() + known, operands_.end());
    return false;
  }
  std::rotate(link.operands.begin(), link.operands.end() - 1, link.operands.end());
  operands_[link.operands[0]].is_written = true;
  for (int place : link.operands) operands_[place].last_use = links_.size();
  std::copy_n(invocation.params, RUSH_MAX_PARAMS, link.params);
  links_.push_back(std::move(link));
  numel_ = output.numel;
  width_ = width;
  return true;
}

// A product that only the kernels read is made where one of them will write its result.
void Chain::move_product() {
  Operand& product = operands_[0];
  if (!product.is_dead()) return;
  for (size_t step = product.last_use; step < links_.size(); ++step) {
    const int place = links_[step].operands[0];
    const auto writes_it = [&](const Link& link) { return link.operands[0] == place; };
    const Operand& result = operands_[place];
    if (result.is_dead() || result.is_read_first || result.item != product.item ||
        std::any_of(links_.begin(), links_.begin() + step, writes_it)) {
      continue;
    }
    product.data = result.data;
    product_->result = reinterpret_cast<float*>(result.data);
    return;
  }
}

// Returns how many blocks a thread needs. A dead result's block is reused after its last reader.
int Chain::assign_scratch() {
  int count = 0;
  for (Operand& operand : operands_) {
    if (operand.kind == Operand::kSingle) operand.scratch = count++;
  }
  List<int, 8> unused;
  for (int step = 0; step < std::ssize(links_); ++step) {
    Operand& result = operands_[links_[step].operands[0]];
    if (result.is_dead() && !result.is_read_first && result.scratch < 0) {
      result.scratch = unused.empty() ? count++ : unused.back();
      if (!unused.empty()) unused.pop_back();
    }
    for (const Operand& operand : operands_) {
      const bool has_block = operand.kind == Operand::kWhole && operand.scratch >= 0;
      if (has_block && operand.last_use == step) unused.push_back(operand.scratch);
    }
  }
  return count;
}

void Chain::run(int64_t start, int64_t count, char* scratch) const {
  for (int64_t length; count > 0; start += length, count -= length) {
    const int64_t column = has_rows_ ? start % width_ : 0;
    length = std::min({count, kBlock, has_rows_ ? width_ - column : kBlock});
    for (const Link& link : links_) {
      void* data[RUSH_MAX_INPUTS + 1];
      for (int64_t i = 0; i < link.operands.size(); ++i) {
        const Operand& operand = operands_[link.operands[i]];
        data[i] =
            operand.scratch >= 0
                ? scratch + operand.scratch * kBlockBytes
                : operand.data + (operand.kind == Operand::kRow ? column : start) * operand.item;
      }
      link.function(length, data, link.params, 0);
    }
  }
}

void Chain::finish() {
  if (!numel_) return;
  const int blocks = assign_scratch();
  has_rows_ = std::ranges::count(operands_, Operand::kRow, &Operand::kind);
  const auto with_scratch = [&](int64_t longest, auto work) {
    Buffer buffer;
    char* scratch = buffer.reserve(blocks * kBlockBytes);
    for (Operand& operand : operands_) {
      if (operand.kind != Operand::kSingle) continue;
      const DType bytes = operand.item == 8   ? DType::int64
                          : operand.item == 4 ? DType::int32
                          : operand.item == 2 ? DType::int16
                                              : DType::int8;
      const int64_t count = std::min(longest, kBlock);
      move_block(1, count, Block::dense(scratch + operand.scratch * kBlockBytes, bytes, count),
                 {reinterpret_cast<char*>(&operand.single), bytes, 0, 0});
    }
    work(scratch);
  };
  if (product_) {
    move_product();
    product_->run([&](int64_t row, int64_t rows, int64_t column, int64_t columns) {
      if (links_.empty()) return;
      if (columns == width_) columns *= std::exchange(rows, 1);
      with_scratch(columns, [&](char* scratch) {
        for (int64_t r = row; r < row + rows; ++r) run(r * width_ + column, columns, scratch);
      });
    });
  } else {
    const int64_t grain = kBlock * ceil_div(kThreadElements / kBlock, links_.size());
    parallel_for(numel_, grain, [&](int64_t begin, int64_t end) {
      with_scratch(end - begin, [&](char* scratch) { run(begin, end - begin, scratch); });
    });
  }
  product_.reset();
  operands_.clear();
  links_.clear();
  numel_ = width_ = 0;
}

}  // namespace rush
