// Fusion. While a thread has a Chain, its pointwise kernels wait, and then run one after another
// over each block of elements. A result that nothing holds by then never reaches memory.
#pragma once

#include <vector>

#include "cpu/eagerly.h"
#include "cpu/packed_product.h"
#include "families/pointwise.h"

namespace rush {

class Chain {
 public:
  Chain();
  ~Chain();
  Chain(const Chain&) = delete;

  // False if the job has to run at once, which it then safely can.
  bool defer(const PointwiseJob& job);
  // Kernels that follow run on each block of the product, which goes to `result`.
  void defer(PackedProduct product, const rush_tensor& result);
  // Does all the work that waits.
  void finish();

 private:
  struct Operand {
    enum Kind : int8_t { kWhole, kRow, kSingle };
    bool is_dead() const { return storage->refs.get() == 1 && !storage->is_fixed; }

    Kind kind;
    Ref<Storage> storage;
    char* data;
    int64_t item;
    bool is_written;
    bool is_read_first;
    rush_param single = {};
    int last_use = 0;
    int scratch = -1;  // Its place among a thread's blocks, if it is not used where it lies.
  };
  struct Link {
    rush_pointwise_fn function;
    rush_param params[RUSH_MAX_PARAMS];
    List<int, RUSH_MAX_INPUTS + 1> operands;
  };

  bool add(const PointwiseJob& job);
  int place_of(const Operand& operand) const;
  void move_product();
  int assign_scratch();
  void run(int64_t start, int64_t count, char* scratch) const;

  Chain* const outer_;
  std::optional<PackedProduct> product_;
  std::vector<Operand> operands_;
  std::vector<Link> links_;
  int64_t numel_ = 0;
  int64_t width_ = 0;  // Of a row, if some operand is one or there is a product.
  bool has_rows_ = false;
};

}  // namespace rush
