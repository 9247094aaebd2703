// Shares a product among the threads, and cuts each share into blocks that fit the caches. Only
// the cuts along k affect rounding, and they depend on the problem alone.
#include <unistd.h>

#include <bit>
#include <numeric>

#include "cpu/gemm_internal.h"
#include "cpu/parallel.h"

namespace rush::matmul {
namespace {

constexpr int64_t kOuterDepth = 512;
constexpr int64_t kInnerDepth = 4096;
// With few rows, `b` is read once, this many rows at a time, so that memory is swept in order.
constexpr int64_t kStreamingDepth = 16;
constexpr int64_t kFirstLevelBytes = 32 << 10;
constexpr int64_t kPanelsOfA = 16;
// In vector multiplications.
constexpr double kLeastWorkPerThread = 12000;

// A packed block of `b` gets half of the second-level cache.
int64_t packed_block_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const int64_t bytes =
      std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE) / 2, 128 << 10, 1 << 20);
  return bytes;
#else
  return 256 << 10;
#endif
}

rush_param to_param(rush_dtype dtype, double real, int64_t integer) {
  if (dtype == RUSH_FLOAT32) return {.f32 = static_cast<float>(real)};
  if (dtype == RUSH_FLOAT64) return {.f64 = real};
  if (dtype == RUSH_INT32) return {.i32 = static_cast<int32_t>(integer)};
  return {.i64 = integer};
}

rush_gemm_block to_block(const Gemm& p) {
  // clang-format off
  return {p.batch, p.m, p.n, p.k,
          p.a.data, p.a.batch_stride, p.a.row_stride, p.a.column_stride,
          p.b.data, p.b.batch_stride, p.b.row_stride, p.b.column_stride,
          p.c.data, p.c.batch_stride, p.c.row_stride,
          p.addend.data, p.addend.batch_stride, p.addend.row_stride, p.addend.column_stride,
          to_param(p.dtype, p.alpha.re, p.integer_alpha), to_param(p.dtype, p.beta.re, p.integer_beta),
          false, false, false, false, nullptr};
  // clang-format on
}

rush_gemm_fn kernel_for(Form form, const rush_gemm_kernels& kernels) {
  return form == Form::kOuter ? kernels.outer : form == Form::kInner ? kernels.inner : kernels.dot;
}

// No lane adds up more than about a thousand products in a row, which keeps long sums accurate.
int64_t greatest_depth(Form form) {
  return form == Form::kOuter ? kOuterDepth : form == Form::kInner ? kInnerDepth : 4 * kInnerDepth;
}

struct Range {
  int64_t begin, end;
  int64_t size() const { return end - begin; }
};

// A dimension cut into nearly equal parts, at multiples of `unit`.
struct Cut {
  int64_t count, unit, parts = 1;

  int64_t units() const { return divide_up(count, unit); }
  int64_t largest() const { return parts == 1 ? count : divide_up(units(), parts) * unit; }
  Range part(int64_t index) const {
    if (parts == 1) return {0, count};
    const int64_t each = units() / parts, extra = units() % parts;
    auto start = [&](int64_t i) { return (i * each + std::min(i, extra)) * unit; };
    return {start(index), std::min(count, start(index + 1))};
  }
};

class Plan {
 public:
  Plan(const Gemm& problem, const rush_gemm_kernels& kernels, Form form)
      : p_(problem),
        kernels_(kernels),
        size_(kernels.element_size),
        rows_{p_.m, form == Form::kOuter ? kernels.tile_rows : 4},
        columns_{p_.n, form == Form::kOuter ? kernels.tile_columns : 4},
        kernel_(kernel_for(form, kernels)) {
    if (form == Form::kOuter) {
      plan_outer();
    } else {
      depth_ = even_piece(p_.k, greatest_depth(form), 64);
    }
  }

  void run(int threads) {
    if (threads == 1 && columns_.parts == 1) return run_part({0, p_.batch}, {0, p_.m}, {0, p_.n});
    if (threads > 1) share_among(threads);
    const int64_t parts = rows_.parts * columns_.parts, tasks = p_.batch * parts;
    const int64_t grain = threads == 1 ? tasks : std::max<int64_t>(1, tasks / (threads * 16));
    parallel_for(tasks, grain, [&](int64_t begin, int64_t end) {
      if (parts == 1) return run_part({begin, end}, {0, p_.m}, {0, p_.n});
      for (int64_t task = begin; task < end; ++task) {
        const int64_t item = task / parts, part = task % parts;
        run_part({item, item + 1}, rows_.part(part / columns_.parts),
                 columns_.part(part % columns_.parts));
      }
    });
  }

 private:
  void plan_outer() {
    if (streams_b(p_, kernels_)) {
      sweep_ = p_.m == 1;
      depth_ = std::min<int64_t>(p_.k, sweep_ ? int64_t{RUSH_GEMM_SWEEP_DEPTH} : kStreamingDepth);
      // The rows of `c` are revisited at every step, so they must stay near.
      columns_.parts = divide_up(p_.m * p_.n * size_, 4 * kFirstLevelBytes);
      return;
    }
    depth_ = even_piece(p_.k, kOuterDepth, 4);
    // Packing pays when a block is spread too widely to stay cached, or its vectors straddle lines.
    auto span = [&](int64_t stride) { return depth_ * stride * size_; };
    const bool b_is_aligned = (reinterpret_cast<uintptr_t>(p_.b.data) | p_.b.row_stride * size_) %
                                  (kernels_.lanes * size_) ==
                              0;
    const bool b_is_narrow = p_.n <= columns_.unit && p_.b.row_stride <= columns_.unit;
    const int64_t room = packed_block_bytes() / 2;
    const int64_t b_room = b_is_aligned || p_.m <= 8 * rows_.unit ? room : kFirstLevelBytes;
    pack_b_ = p_.b.column_stride != 1 ||
              (p_.m > rows_.unit && !b_is_narrow && span(std::max(p_.n, p_.b.row_stride)) > b_room);
    pack_a_ = p_.a.column_stride > 1 && p_.m > rows_.unit && span(p_.a.column_stride) > room;
    if (span(p_.n) > kFirstLevelBytes)
      columns_.parts = divide_up(columns_.units(),
                                 std::max<int64_t>(1, packed_block_bytes() / span(columns_.unit)));
  }

  // Cuts further, until each thread has as many tasks as the next.
  void share_among(int threads) {
    auto tasks = [&] { return p_.batch * rows_.parts * columns_.parts; };
    if (tasks() >= 8 * threads) return;
    int64_t wanted = threads / std::gcd<int64_t>(threads, tasks());
    for (int64_t factor = 2; wanted > 1; ++factor)
      for (; wanted % factor == 0; wanted /= factor) cut_by(factor);
    // Spare tasks let the others make up for a slow thread.
    while (tasks() < 4 * threads && rows_.largest() >= 1024) rows_.parts *= 2;
  }

  // Cutting the rows repeats the reading of `b`, and cutting the columns that of `a`.
  void cut_by(int64_t factor) {
    auto cost = [&](const Cut& cut, int64_t repeated) {
      const int64_t parts = std::min(cut.parts * factor, cut.units());
      const double share = std::min(cut.count, divide_up(cut.units(), parts) * cut.unit);
      return (share + repeated) / cut.largest();
    };
    Cut& cut = cost(rows_, pack_b_ ? 12 : 4) <= cost(columns_, pack_a_ ? 16 : 6) ? rows_ : columns_;
    cut.parts = std::min(cut.parts * factor, cut.units());
  }

  void run_part(Range items, Range rows, Range columns) const {
    Gemm part = p_;
    part.m = rows.size();
    part.n = columns.size();
    const bool packs = pack_a_ || pack_b_;
    // A kernel goes through a batch itself when there is nothing to do between its items.
    part.batch = packs || depth_ < p_.k ? 1 : items.size();
    char* panels = nullptr;
    const int64_t b_bytes =
        pack_b_ ? round_up(round_up(part.n, columns_.unit) * depth_ * size_, 64) : 0;
    if (packs) {
      thread_local Workspace workspace;
      panels =
          workspace.reserve(b_bytes + (pack_a_ ? kPanelsOfA * rows_.unit * depth_ * size_ : 0));
    }

    for (int64_t item = items.begin; item < items.end; item += part.batch) {
      part.c = offset(p_.c, size_, item, rows.begin, columns.begin);
      part.addend = offset(p_.addend, size_, item, rows.begin, columns.begin);
      part.beta = p_.beta;
      part.integer_beta = p_.integer_beta;
      int64_t at = 0;
      do {
        part.k = std::min(depth_, p_.k - at);
        part.a = offset(p_.a, size_, item, rows.begin, at);
        part.b = offset(p_.b, size_, item, at, columns.begin);
        run_block(part, panels, panels + b_bytes);
        // Later blocks add to what the first has written.
        part.addend = part.c;
        part.beta.re = part.integer_beta = 1;
      } while ((at += depth_) < p_.k);
    }
  }

  void run_block(const Gemm& part, char* b_panels, char* a_panels) const {
    rush_gemm_block block = to_block(part);
    block.prefetch_c = part.k > 4 * kStreamingDepth && p_.m * p_.n * size_ > (256 << 10);
    block.sweep = sweep_ && part.k == RUSH_GEMM_SWEEP_DEPTH &&
                  (part.addend.data == nullptr || part.addend.column_stride == 1);
    if (pack_b_) {
      kernels_.pack_b(part.n, part.k, b_panels, part.b.data, part.b.column_stride,
                      part.b.row_stride);
      block.b = b_panels;
      block.b_row_stride = columns_.unit;
      block.b_is_packed = true;
    }
    if (!pack_a_) return kernel_(&block);

    block.a = a_panels;
    block.a_row_stride = 1;
    block.a_column_stride = rows_.unit;
    block.a_is_packed = true;
    for (int64_t row = 0; row < part.m; row += block.m) {
      block.m = std::min(kPanelsOfA * rows_.unit, part.m - row);
      block.c = offset(part.c, size_, 0, row, 0).data;
      block.addend = offset(part.addend, size_, 0, row, 0).data;
      kernels_.pack_a(block.m, part.k, a_panels, offset(part.a, size_, 0, row, 0).data,
                      part.a.row_stride, part.a.column_stride);
      kernel_(&block);
    }
  }

  const Gemm& p_;
  const rush_gemm_kernels& kernels_;
  const int64_t size_;
  Cut rows_, columns_;
  const rush_gemm_fn kernel_;
  int64_t depth_;  // How much of k a block takes.
  bool pack_a_ = false, pack_b_ = false, sweep_ = false;
};

}  // namespace

void multiply_blocked(const Gemm& p, const rush_gemm_kernels& kernels, Form form, int threads) {
  // Thin products are bound by loads, and short ones by stores.
  const int shift = std::countr_zero<unsigned>(kernels.lanes);
  auto vectors = [&](int64_t count) { return (count + kernels.lanes - 1) >> shift; };
  const double row = form == Form::kOuter ? vectors(p.n) * (p.k + 8.0) : p.n * (vectors(p.k) + 4.0);
  const double work = p.batch * ((p.m + 3) * row + 40);
  // So small a product needs no plan, and would spend much of its time making one.
  if (work < kLeastWorkPerThread && p.k <= greatest_depth(form) &&
      (form != Form::kOuter || p.b.column_stride == 1)) {
    const rush_gemm_block block = to_block(p);
    return kernel_for(form, kernels)(&block);
  }
  Plan(p, kernels, form)
      .run(static_cast<int>(std::clamp<double>(work / kLeastWorkPerThread, 1, threads)));
}

}  // namespace rush::matmul
