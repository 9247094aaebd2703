// The CPU's side of each family.
#pragma once

#include "cpu/isa.h"
#include "families/kernel.h"

namespace rush {

class CpuBackend final : public Backend {
 public:
  void* allocate(int64_t bytes) override;
  void free(void* memory, size_t bytes) noexcept override;
  void copy(const rush_tensor& to, const rush_tensor& from) override;
  int32_t run(const PointwiseJob& job) override;
  void run(const ReductionJob& job) override;
  void run(const LinesJob& job) override;
};

// How many elements are worth a thread, at a cost of 1.
constexpr int64_t kThreadElements = 32768;
// The most that one operand of a tile takes when it is staged.
constexpr int64_t kTileBytes = 32768;

template <class Table>
auto entry_for(const Table* const (&tables)[RUSH_ISA_COUNT], DType compute) {
  const auto entry = (*tables[active_isa()])[code(compute)];
  return entry ? entry : (*tables[0])[code(compute)];
}

}  // namespace rush
