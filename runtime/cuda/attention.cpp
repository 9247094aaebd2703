// Attention of any shape, as products in cuBLAS around one kernel for the weights. Scores exist, in
// single precision at least, for one block of queries at a time, and the backward pass computes
// them again.
#include "cuda/composing.h"
#include "cuda/families.h"
#include "cuda/fused_attention.h"
#include "cuda/kernels/layers.h"
#include "cuda/layers.h"
#include "cuda/products.h"

namespace rush::cuda {
namespace {

constexpr int64_t kMostScores = 1 << 27, kFewestQueries = 64;
// Smaller blocks skip more of the keys that a causal mask hides.
constexpr int64_t kMostCausalQueries = 256;

// A matrix for each item and head of the keys. Query heads that share one lie one above another.
Tensor stacked(const Tensor& tensor, int64_t count) {
  return ops::reshape(inner(), resolved(tensor), {count, -1, tensor->sizes[3]});
}

class Attention {
 public:
  Attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
            const Tensor& kept, double kept_scale, bool is_causal, double scale)
      : count(key->sizes[0] * key->sizes[1]),
        scale(scale),
        query_(query),
        keys_(stacked(key, count)),
        values_(stacked(value, count)),
        mask_(mask ? resolved(mask) : mask),
        kept_(kept),
        kept_scale_(kept ? kept_scale : 1),
        is_causal_(is_causal) {}

  class Block {
   public:
    Block(const Attention& whole, int64_t first, int64_t rows)
        : whole_(whole),
          first_(first),
          rows_(rows),
          seen_(std::min(whole.keys_->sizes[1], whole.is_causal_ ? first + rows : INT64_MAX)),
          queries(of_queries(whole.query_)),
          keys(of_keys(whole.keys_)),
          values(of_keys(whole.values_)),
          scores_(products(queries, keys, whole.scale)) {}

    Tensor of_queries(const Tensor& tensor) const {
      return stacked(part_of(tensor, 2, first_, rows_), whole_.count);
    }
    Tensor of_keys(const Tensor& matrices) const { return part_of(matrices, 1, 0, seen_); }

    // left @ right.mT * factor, with the shape of the scores.
    Tensor products(const Tensor& left, const Tensor& right, double factor = 1) const {
      const Ints& sizes = whole_.query_->sizes;
      Tensor result =
          empty({sizes[0], sizes[1], rows_, seen_}, facts(left->dtype).compute, left->device);
      multiply(stacked(result, whole_.count), left, turned(right), {}, {}, Scalar(factor));
      return result;
    }

    // The weights or, given their gradient, that of the scores.
    Tensor weigh(const Tensor& slopes = {}) const {
      const auto share = [&](const Tensor& tensor, double otherwise) {
        return tensor ? part_of(part_of(tensor, 2, first_, rows_), 3, 0, seen_)
                      : number(Scalar(otherwise));
      };
      const Tensor mask = share(whole_.mask_, 0), kept = share(whole_.kept_, 1);
      Call call{
          {"layers", slopes ? "attention_weights_backward" : "attention_weights", scores_->dtype},
          {scores_.get(), mask.get(), kept.get()},
          whole_.is_causal_ ? kIsCausal : 0};
      if (slopes) call.inputs.push_back(slopes.get());
      call.with({whole_.kept_scale_});
      call.params.push_back({.i64 = rows_});
      call.params.push_back({.i64 = first_});
      const Tensor result = empty_as(*scores_, queries->dtype);
      run_rowwise(Queue(result->device), call, 3, *result);
      return stacked(result, whole_.count);
    }

    // Sets this block's rows of a contiguous tensor to left @ right * factor.
    void set_rows(const Tensor& tensor, const Tensor& left, const Tensor& right,
                  double factor = 1) const {
      const Tensor share = part_of(tensor, 2, first_, rows_);
      const bool is_direct =
          share->is_contiguous || tensor->sizes[0] * tensor->sizes[1] == whole_.count;
      const Tensor rows = is_direct ? share : empty(share->sizes, share->dtype, share->device);
      multiply(stacked(rows, whole_.count), left, right, {}, {}, Scalar(factor));
      if (!is_direct) copy_elements(share, rows);
    }

   private:
    const Attention& whole_;
    const int64_t first_, rows_, seen_;

   public:
    const Tensor queries, keys, values;

   private:
    const Tensor scores_;
  };

  template <class Visit>
  void each_block(Visit visit) const {
    const Ints& sizes = query_->sizes;
    int64_t rows = std::max(kFewestQueries, kMostScores / (sizes[0] * sizes[1] * keys_->sizes[1]));
    if (is_causal_) rows = std::min(rows, kMostCausalQueries);
    for (int64_t first = 0; first < sizes[2]; first += rows) {
      visit(Block(*this, first, std::min(rows, sizes[2] - first)));
    }
  }

  const int64_t count;
  const double scale;

 private:
  const Tensor query_, keys_, values_, mask_, kept_;
  const double kept_scale_;
  const bool is_causal_;
};

bool is_empty(const Tensor& query, const Tensor& key, const Tensor& value) {
  return query->numel == 0 || key->numel == 0 || value->numel == 0;
}

}  // namespace

Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
              const OptionalTensor& mask, const OptionalTensor& kept, double kept_scale,
              bool is_causal, double scale) {
  if (!is_empty(query, key, value) && FusedAttention::suits(query, key, value)) {
    return FusedAttention(query, key, value, mask, kept, kept_scale, is_causal, scale).forward();
  }
  Ints sizes = query->sizes;
  sizes[3] = value->sizes[3];
  Tensor result = empty(sizes, query->dtype, query->device);
  if (is_empty(query, key, value)) return zeroed(result);
  Attention(query, key, value, mask, kept, kept_scale, is_causal, scale)
      .each_block([&](const Attention::Block& block) {
        block.set_rows(result, block.weigh(), block.values);
      });
  return result;
}

Tensors attend_backward(const Tensor& grad, const Tensor& query, const Tensor& key,
                        const Tensor& value, const OptionalTensor& mask, const OptionalTensor& kept,
                        double kept_scale, bool is_causal, double scale) {
  if (!is_empty(query, key, value) && FusedAttention::suits(query, key, value)) {
    return FusedAttention(query, key, value, mask, kept, kept_scale, is_causal, scale)
        .backward(grad);
  }
  const DType dtype = query->dtype;
  const auto sums_for = [&](const Tensor& tensor) {
    return zeroed(empty(tensor->sizes, facts(dtype).compute, query->device));
  };
  const Tensor query_grad = empty(query->sizes, dtype, query->device);
  const Tensor key_grad = sums_for(key), value_grad = sums_for(value);
  if (is_empty(query, key, value)) {
    zeroed(query_grad);
  } else {
    const Attention attention(query, key, value, mask, kept, kept_scale, is_causal, scale);
    attention.each_block([&](const Attention::Block& block) {
      const Tensor grads = block.of_queries(grad);
      const Tensor value_sums = block.of_keys(stacked(value_grad, attention.count));
      multiply(value_sums, turned(block.weigh()), grads, value_sums);
      const Tensor slopes = block.weigh(block.products(grads, block.values));
      block.set_rows(query_grad, slopes, block.keys, scale);
      const Tensor key_sums = block.of_keys(stacked(key_grad, attention.count));
      multiply(key_sums, turned(slopes), block.queries, key_sums, whole(1), Scalar(scale));
    });
  }
  return {query_grad, packed(key_grad, dtype), packed(value_grad, dtype)};
}

}  // namespace rush::cuda
