// Scores exist for one block of queries at a time, and the backward pass computes them again.
#include "native/attention.h"

#include "core/geometry.h"
#include "cuda/layers.h"
#include "native/panels.h"

namespace rush::native {
namespace {

constexpr int64_t kQueries = 48;
// With so few queries, as in generation, keys and values are read where they lie.
constexpr int64_t kFewQueries = 4;

Tensor with_unbroken_rows(const Tensor& tensor) {
  if (!tensor) return tensor;
  return tensor->strides[3] == 1 || tensor->sizes[3] == 1 ? resolved(tensor) : packed(tensor);
}

// If the model has its heads inside its positions, so does this, and merging them needs no copy.
Tensor empty_ordered_as(const Tensor& model, int64_t features) {
  Ints sizes = model->sizes;
  sizes[3] = features;
  const bool heads_are_inner = model->strides[1] < model->strides[2];
  const Ints order = heads_are_inner ? Ints{3, 1, 2, 0} : Ints{3, 2, 1, 0};
  return empty_strided(sizes, strides_in_order(sizes, order), model->dtype, model->device);
}

MatrixRef rows_of(const Tensor& tensor, int64_t item, int64_t head, int64_t row = 0) {
  if (!tensor) return {};
  const Ints& strides = tensor->strides;
  return {element(tensor, item * strides[0] + head * strides[1] + row * strides[2]), 0, strides[2],
          1};
}

// A matrix whose rows are whole cache lines, near each other.
class Buffer {
 public:
  Buffer(int64_t rows, int64_t columns, int64_t size)
      : columns_(columns),
        size_(size),
        stride_(stride_for(columns, size)),
        memory_(rows * stride_ * size) {}

  MatrixRef matrix() const { return {memory_.get(), 0, stride_, 1}; }
  MatrixRef load(int64_t rows, const MatrixRef& from) const {
    copy_matrix(rows, columns_, size_, matrix(), from);
    return matrix();
  }
  void store(int64_t rows, const MatrixRef& to) const {
    copy_matrix(rows, columns_, size_, to, matrix());
  }
  void clear(int64_t rows) const { std::memset(memory_.get(), 0, rows * stride_ * size_); }

 private:
  // Long rows must not all fall in the same sets of the cache.
  static int64_t stride_for(int64_t columns, int64_t size) {
    const int64_t lines = divide_up(columns * size, 64);
    return (lines < 16 ? lines : lines | 1) * 64 / size;
  }

  int64_t columns_, size_, stride_;
  Scratch memory_;
};

struct Attention {
  Attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& added,
            const Tensor& kept, double kept_scale, bool is_causal, double scale)
      : query(with_unbroken_rows(q)),
        key(with_unbroken_rows(k)),
        value(with_unbroken_rows(v)),
        mask(with_unbroken_rows(added)),
        kept(with_unbroken_rows(kept)),
        kept_scale(kept_scale),
        scale(scale),
        is_causal(is_causal),
        dtype(q->dtype),
        kernels(layer_kernels(dtype)),
        products(Panels::kernels_for(dtype)) {}

  bool is_empty() const { return query->numel == 0 || key->numel == 0 || value->numel == 0; }
  int64_t sharers() const { return query->sizes[1] / key_heads; }
  int64_t seen_by(int64_t end) const { return is_causal ? std::min(keys, end) : keys; }
  int64_t cost(int64_t rows) const {
    return (rows + 8) * keys * (features + value_features + 32) / 16;
  }

  template <class... Arguments>
  rush_gemm_block block(const Arguments&... arguments) const {
    return Panels::block(dtype, arguments...);
  }
  template <class... Arguments>
  void multiply(const Arguments&... arguments) const {
    const rush_gemm_block work = block(arguments...);
    products.outer(&work);
  }

  void weigh(const MatrixRef& scores, void* grads, int64_t item, int64_t head, int64_t first,
             int64_t rows) const {
    const MatrixRef added = rows_of(mask, item, head, first),
                    spared = rows_of(kept, item, head, first);
    const rush_attention_rows work{rows,
                                   seen_by(first + rows),
                                   scores.row_stride,
                                   is_causal ? first + 1 : keys,
                                   scores.data,
                                   added.data,
                                   added.row_stride,
                                   static_cast<rush_bool*>(spared.data),
                                   spared.row_stride,
                                   kept_scale,
                                   grads};
    kernels.attention_weights(&work);
  }

  Tensor query, key, value, mask, kept;
  double kept_scale, scale;
  bool is_causal;
  DType dtype;
  const rush_layer_kernels& kernels;
  const rush_gemm_kernels& products;
  int64_t size = item_size(dtype), items = query->sizes[0], key_heads = key->sizes[1];
  int64_t queries = query->sizes[2], keys = key->sizes[2];
  int64_t features = query->sizes[3], value_features = value->sizes[3];
  int64_t block_rows = std::min(queries, kQueries);
};

void attend_few(const Attention& a, const Tensor& result) {
  const int64_t heads = a.query->sizes[1], seen = a.seen_by(a.queries);
  parallel_for(a.items * heads, grain_for(a.cost(a.queries)), [&](int64_t begin, int64_t end) {
    const Buffer scores(a.queries, a.keys, a.size);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t item = task / heads, head = task % heads, shared = head / a.sharers();
      const rush_gemm_block work =
          a.block(a.queries, seen, a.features, rows_of(a.query, item, head),
                  matmul::transposed(rows_of(a.key, item, shared)), scores.matrix(), a.scale);
      a.products.inner(&work);
      a.weigh(scores.matrix(), nullptr, item, head, 0, a.queries);
      a.multiply(a.queries, a.value_features, seen, scores.matrix(), rows_of(a.value, item, shared),
                 rows_of(result, item, head));
    }
  });
}

}  // namespace

Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
              const OptionalTensor& mask, const OptionalTensor& kept, double kept_scale,
              bool is_causal, double scale) {
  if (goes_to_card(query, layer_kernels))
    return cuda::attend(query, key, value, mask, kept, kept_scale, is_causal, scale);
  const Attention a(query, key, value, mask, kept, kept_scale, is_causal, scale);
  const Tensor result = empty_ordered_as(a.query, a.value_features);
  if (a.is_empty()) return zeroed(result);
  if (a.queries <= kFewQueries) return attend_few(a, result), result;

  const int64_t heads = a.query->sizes[1], blocks = divide_up(a.queries, kQueries);
  parallel_for(
      a.items * heads * blocks, grain_for(a.cost(a.block_rows)), [&](int64_t begin, int64_t end) {
        const Panels keys(a.dtype, a.features, a.keys);
        const Buffer values(a.keys, a.value_features, a.size),
            queries(a.block_rows, a.features, a.size);
        const Buffer scores(a.block_rows, a.keys, a.size);
        for (int64_t task = begin, loaded = -1; task < end; ++task) {
          const int64_t item = task / blocks / heads, head = task / blocks % heads,
                        shared = head / a.sharers();
          if (std::exchange(loaded, item * heads + shared) != item * heads + shared) {
            keys.pack(matmul::transposed(rows_of(a.key, item, shared)), 0, a.keys);
            values.load(a.keys, rows_of(a.value, item, shared));
          }
          const int64_t first = task % blocks * kQueries,
                        rows = std::min(kQueries, a.queries - first);
          const int64_t seen = a.seen_by(first + rows);
          const MatrixRef q = queries.load(rows, rows_of(a.query, item, head, first));
          keys.multiply(a.block(rows, seen, a.features, q, MatrixRef{}, scores.matrix(), a.scale));
          a.weigh(scores.matrix(), nullptr, item, head, first, rows);
          a.multiply(rows, a.value_features, seen, scores.matrix(), values.matrix(),
                     rows_of(result, item, head, first));
        }
      });
  return result;
}

Tensors attend_backward(const Tensor& given_grad, const Tensor& query, const Tensor& key,
                        const Tensor& value, const OptionalTensor& mask, const OptionalTensor& kept,
                        double kept_scale, bool is_causal, double scale) {
  if (goes_to_card(given_grad, layer_kernels))
    return cuda::attend_backward(given_grad, query, key, value, mask, kept, kept_scale, is_causal,
                                 scale);
  const Attention a(query, key, value, mask, kept, kept_scale, is_causal, scale);
  const Tensor grad = with_unbroken_rows(given_grad),
               query_grad = empty_ordered_as(a.query, a.features);
  const Tensor key_grad = empty_ordered_as(a.key, a.features),
               value_grad = empty_ordered_as(a.value, a.value_features);
  if (a.is_empty()) return {zeroed(query_grad), zeroed(key_grad), zeroed(value_grad)};

  parallel_for(
      a.items * a.key_heads, grain_for(2 * a.cost(a.queries)), [&](int64_t begin, int64_t end) {
        const Panels key_panels(a.dtype, a.features, a.keys),
            value_panels(a.dtype, a.value_features, a.keys);
        const Buffer keys(a.keys, a.features, a.size), key_sums(a.keys, a.features, a.size);
        const Buffer value_sums(a.keys, a.value_features, a.size);
        const Buffer queries(a.block_rows, a.features, a.size),
            grads(a.block_rows, a.value_features, a.size);
        const Buffer weights(a.block_rows, a.keys, a.size),
            score_grads(a.block_rows, a.keys, a.size);
        const MatrixRef p = weights.matrix(), ds = score_grads.matrix(), dk = key_sums.matrix(),
                        dv = value_sums.matrix();
        for (int64_t task = begin; task < end; ++task) {
          const int64_t item = task / a.key_heads, shared = task % a.key_heads;
          const MatrixRef k = keys.load(a.keys, rows_of(a.key, item, shared));
          key_panels.pack(matmul::transposed(k), 0, a.keys);
          value_panels.pack(matmul::transposed(rows_of(a.value, item, shared)), 0, a.keys);
          key_sums.clear(a.keys);
          value_sums.clear(a.keys);
          for (int64_t head = shared * a.sharers(); head < (shared + 1) * a.sharers(); ++head) {
            for (int64_t first = 0; first < a.queries; first += kQueries) {
              const int64_t rows = std::min(kQueries, a.queries - first),
                            seen = a.seen_by(first + rows);
              const MatrixRef q = queries.load(rows, rows_of(a.query, item, head, first));
              const MatrixRef g = grads.load(rows, rows_of(grad, item, head, first));
              key_panels.multiply(a.block(rows, seen, a.features, q, MatrixRef{}, p, a.scale));
              value_panels.multiply(a.block(rows, seen, a.value_features, g, MatrixRef{}, ds));
              a.weigh(p, ds.data, item, head, first, rows);
              a.multiply(rows, a.features, seen, ds, k, rows_of(query_grad, item, head, first),
                         a.scale);
              a.multiply(seen, a.features, rows, matmul::transposed(ds), q, dk, a.scale, dk);
              a.multiply(seen, a.value_features, rows, matmul::transposed(p), g, dv, 1.0, dv);
            }
          }
          key_sums.store(a.keys, rows_of(key_grad, item, shared));
          value_sums.store(a.keys, rows_of(value_grad, item, shared));
        }
      });
  return {query_grad, key_grad, value_grad};
}

}  // namespace rush::native
