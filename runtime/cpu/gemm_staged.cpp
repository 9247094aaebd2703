// Products in the types that have no kernels. Each block is rewritten in a type that has.
//
// Narrow types are widened, unless the processor multiplies pairs of bfloat16. A complex product is
// a real one: a row of `a` or `c` is read as real and imaginary parts in turn, and each row z of
// `b` becomes the two rows z and iz.
#include "cpu/gemm_internal.h"
#include "cpu/isa.h"
#include "cpu/parallel.h"
#include "kernels/convert.h"

namespace rush::matmul {
namespace {

// The most that one staged block of an operand takes.
constexpr int64_t kBlockBytes = 512 << 10;
constexpr int64_t kThin = 8;

rush_convert_fn converter(rush_dtype to, rush_dtype from) {
  static constexpr const rush_convert_kernels* kTables[] = RUSH_ISA_CHOICES(rush_convert);
  return kTables[active_isa()]->convert[to][from];
}

// One block of the result. Its own operands start at its first row and column.
struct Tile {
  int64_t m, n;
  MatrixRef a, b, c, addend;
};

// Room for a block of each operand, and for the sums.
struct Buffers {
  char *a, *b, *sums;
};

// The product that adds a @ b to the row-major sums, or starts them.
Gemm summing(rush_dtype dtype, int64_t m, int64_t n, int64_t k, const MatrixRef& a,
             const MatrixRef& b, char* sums, bool first) {
  const MatrixRef c{sums, 0, n, 1};
  return {dtype, 1, m, n, k, a, b, c, first ? MatrixRef{} : c, {1, 0}, {1, 0}, 1, 1};
}

class Widening {
 public:
  explicit Widening(const Gemm& problem)
      : size(problem.dtype <= RUSH_INT8 ? 1 : 2),
        p_(problem),
        wide_(p_.dtype <= RUSH_INT16 ? RUSH_INT32 : RUSH_FLOAT32),
        widen_(converter(wide_, p_.dtype)),
        narrow_(converter(p_.dtype, wide_)),
        pairs_(p_.dtype == RUSH_BFLOAT16 && has_fast_bfloat16() ? kernel_table().bf16 : nullptr) {}

  const int64_t size;
  static constexpr int64_t staged_size = 4, rows_per_row_of_b = 1;

  void add_block(const Tile& tile, int64_t k, const Buffers& to, bool first, int threads) const {
    if (pairs_ && std::min({tile.m, tile.n, k}) > kThin) {
      const MatrixRef a = paired(tile.m, k, to.a, tile.a),
                      b = transposed(paired(tile.n, k, to.b, transposed(tile.b)));
      return multiply_blocked(summing(wide_, tile.m, tile.n, divide_up(k, 2), a, b, to.sums, first),
                              pairs_->products, Form::kOuter, threads);
    }
    multiply(summing(wide_, tile.m, tile.n, k, widen(tile.m, k, to.a, tile.a),
                     widen(k, tile.n, to.b, tile.b), to.sums, first),
             threads);
  }

  void finish(const Tile& tile, const Buffers& buffers) const {
    if (wide_ == RUSH_FLOAT32)
      scale<float>(tile, buffers, p_.alpha.re, p_.beta.re);
    else
      scale<uint32_t>(tile, buffers, p_.integer_alpha, p_.integer_beta);
    if (tile.c.row_stride == tile.n) return narrow_(tile.m * tile.n, tile.c.data, buffers.sums);
    for (int64_t i = 0; i < tile.m; ++i)
      narrow_(tile.n, offset(tile.c, size, 0, i, 0).data, buffers.sums + i * tile.n * staged_size);
  }

 private:
  // Joins each two columns. This copy, like the next, keeps the order: by rows or by columns.
  MatrixRef paired(int64_t rows, int64_t columns, char* to, const MatrixRef& from) const {
    const int64_t count = divide_up(columns, 2);
    auto* pairs = reinterpret_cast<uint32_t*>(to);
    if (from.row_stride == 1 && from.column_stride != 1) {
      const auto* next = static_cast<const uint16_t*>(from.data);
      for (int64_t i = 0; i < count; ++i, next += 2 * from.column_stride) {
        pairs_->join(rows, pairs + i * rows, next,
                     2 * i + 1 < columns ? next + from.column_stride : nullptr);
      }
      return {to, 0, 1, rows};
    }
    for (int64_t row = 1; row <= rows; ++row) pairs[row * count - 1] = 0;
    copy_matrix(rows, columns, size, {to, 0, 2 * count, 1}, from);
    return {to, 0, count, 1};
  }

  MatrixRef widen(int64_t rows, int64_t columns, char* to, const MatrixRef& from) const {
    if (rows > 1 && (columns == 1 || (from.row_stride == 1 && from.column_stride != 1)))
      return transposed(widen_rows(columns, rows, to, transposed(from)));
    return widen_rows(rows, columns, to, from);
  }

  MatrixRef widen_rows(int64_t rows, int64_t columns, char* to, const MatrixRef& from) const {
    if (from.column_stride == 1 && from.row_stride == columns) {
      widen_(rows * columns, to, from.data);
    } else {
      for (int64_t i = 0; i < rows; ++i)
        widen_row(columns, to + i * columns * staged_size, offset(from, size, 0, i, 0));
    }
    return {to, 0, columns, 1};
  }

  void widen_row(int64_t count, char* to, const MatrixRef& from) const {
    if (from.column_stride == 1) return widen_(count, to, from.data);
    uint16_t gathered[256];
    for (int64_t at = 0; at < count; at += std::size(gathered)) {
      const int64_t piece = std::min<int64_t>(std::size(gathered), count - at);
      copy_matrix(1, piece, size, {gathered, 0, piece, 1}, offset(from, size, 0, 0, at));
      widen_(piece, to + at * staged_size, gathered);
    }
  }

  template <class T>
  void scale(const Tile& tile, const Buffers& buffers, T alpha, T beta) const {
    T* sums = reinterpret_cast<T*>(buffers.sums);
    if (alpha != 1)
      for (int64_t i = 0; i < tile.m * tile.n; ++i) sums[i] *= alpha;
    if (tile.addend.data == nullptr) return;
    const T* terms = reinterpret_cast<T*>(buffers.b);
    for (int64_t i = 0; i < tile.m; ++i, sums += tile.n) {
      if (i == 0 || tile.addend.row_stride != 0)
        widen_row(tile.n, buffers.b, offset(tile.addend, size, 0, i, 0));
      for (int64_t j = 0; j < tile.n; ++j) sums[j] += beta * terms[j];
    }
  }

  const Gemm& p_;
  const rush_dtype wide_;
  const rush_convert_fn widen_, narrow_;
  const rush_gemm_pair_kernels* const pairs_;
};

template <class Real>
class ComplexAsReal {
 public:
  explicit ComplexAsReal(const Gemm& problem) : p_(problem) {}

  static constexpr int64_t size = 2 * sizeof(Real), staged_size = size, rows_per_row_of_b = 2;

  void add_block(const Tile& tile, int64_t k, const Buffers& to, bool first, int threads) const {
    MatrixRef a = tile.a;
    if (a.column_stride != 1 && k > 0) {
      a = {to.a, 0, k, 1};
      copy_matrix(tile.m, k, size, a, tile.a);
    }
    const int64_t width = round_up(tile.n, 64 / size);
    MatrixRef b = tile.b;
    if (b.column_stride != 1 && k > 0) {
      b = {to.b, 0, 2 * width, 1};
      copy_matrix(k, tile.n, size, b, tile.b);
    }
    const auto expand = kSingle ? kernel_table().expand_c64 : kernel_table().expand_c128;
    for (int64_t i = 0; i < k; ++i) {
      char* z = to.b + 2 * i * width * size;
      expand(tile.n, z, z + width * size, offset(b, size, 0, i, 0).data, tile.b.conjugate ? -1 : 1,
             tile.a.conjugate ? -1 : 1);
    }
    multiply(summing(kSingle ? RUSH_FLOAT32 : RUSH_FLOAT64, tile.m, 2 * tile.n, 2 * k,
                     {a.data, 0, 2 * a.row_stride, 1}, {to.b, 0, 2 * width, 1}, to.sums, first),
             threads);
  }

  void finish(const Tile& tile, const Buffers& buffers) const {
    const auto* sum = reinterpret_cast<const Complex*>(buffers.sums);
    const auto* addend = static_cast<const Complex*>(tile.addend.data);
    auto* c = static_cast<Complex*>(tile.c.data);
    for (int64_t i = 0; i < tile.m; ++i) {
      for (int64_t j = 0; j < tile.n; ++j) {
        Complex value = scaled(p_.alpha, *sum++);
        if (addend != nullptr) {
          Complex term = addend[i * tile.addend.row_stride + j * tile.addend.column_stride];
          term = scaled(p_.beta, {term.re, tile.addend.conjugate ? -term.im : term.im});
          value = {value.re + term.re, value.im + term.im};
        }
        c[i * tile.c.row_stride + j * tile.c.column_stride] = {
            value.re, tile.c.conjugate ? -value.im : value.im};
      }
    }
  }

 private:
  static constexpr bool kSingle = sizeof(Real) == 4;
  struct Complex {
    Real re, im;
  };

  // A real factor scales each part alone, so that an infinite part does not make the other NaN.
  static Complex scaled(rush_c128 factor, Complex z) {
    const Real re = factor.re, im = factor.im;
    if (im == 0) return {re * z.re, re * z.im};
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }

  const Gemm& p_;
};

// The blocks' sizes affect rounding, so they depend on the problem alone.
template <class Staging>
void multiply_by_tiles(const Gemm& p, int threads) {
  const Staging staging(p);
  constexpr int64_t kStaged = Staging::staged_size, kRowsOfB = Staging::rows_per_row_of_b;
  const int64_t size = staging.size;
  // With a thin operand, tiles are long in whichever direction the other is contiguous.
  const bool thin = std::min(p.m, p.n) <= kThin;
  const bool along_k = p.m < p.n ? p.b.row_stride == 1 : p.a.column_stride == 1;
  const int64_t side = !thin ? 256 : along_k ? 32 : 1024;
  const int64_t rows = even_piece(p.m, thin ? side : 384, 24),
                columns = even_piece(p.n, side / kRowsOfB, 32);
  const int64_t a_line = rows * kStaged,
                b_line = round_up(columns * kStaged, kRowsOfB == 1 ? 1 : 64) * kRowsOfB;
  const int64_t block_bytes = thin ? kBlockBytes / 4 : kBlockBytes;
  const int64_t depth = even_piece(p.k, block_bytes / std::max(a_line, b_line), 16);
  const int64_t a_bytes = round_up(a_line * depth, 64),
                b_bytes = round_up(b_line * (depth + 1), 64);

  const int64_t across = divide_up(p.n, columns), tiles = divide_up(p.m, rows) * across;
  const int64_t tasks = p.batch * tiles;
  const int64_t grain =
      divide_up(1 << 18, (rows + 16) * (columns + 16) * std::clamp<int64_t>(p.k, 4, 1 << 18));
  const int threads_per_tile = tasks <= grain ? threads : 1;
  parallel_for(tasks, grain, [&](int64_t begin, int64_t end) {
    thread_local Workspace workspace;
    char* memory = workspace.reserve(a_bytes + b_bytes + a_line * columns);
    const Buffers buffers{memory, memory + a_bytes, memory + a_bytes + b_bytes};
    for (int64_t task = begin; task < end; ++task) {
      const int64_t item = task / tiles, row = task % tiles / across * rows,
                    column = task % across * columns;
      Tile tile{std::min(rows, p.m - row),
                std::min(columns, p.n - column),
                {},
                {},
                offset(p.c, size, item, row, column),
                offset(p.addend, size, item, row, column)};
      int64_t at = 0;
      do {
        tile.a = offset(p.a, size, item, row, at);
        tile.b = offset(p.b, size, item, at, column);
        staging.add_block(tile, std::min(depth, p.k - at), buffers, at == 0, threads_per_tile);
      } while ((at += depth) < p.k);
      staging.finish(tile, buffers);
    }
  });
}

}  // namespace

void multiply_staged(const Gemm& p, int threads) {
  if (p.dtype == RUSH_BOOL) fail(RUSH_NOT_IMPLEMENTED_ERROR, "cannot multiply matrices of bool");
  if (p.dtype != RUSH_COMPLEX64 && p.dtype != RUSH_COMPLEX128)
    return multiply_by_tiles<Widening>(p, threads);
  // Staging doubles `b`, so a far smaller operand should take that place.
  const Gemm oriented = p.n > 8 * p.m && p.b.row_stride == 1 ? transposed(p) : p;
  if (p.dtype == RUSH_COMPLEX64) return multiply_by_tiles<ComplexAsReal<float>>(oriented, threads);
  multiply_by_tiles<ComplexAsReal<double>>(oriented, threads);
}

}  // namespace rush::matmul
