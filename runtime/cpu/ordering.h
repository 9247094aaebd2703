// Finds the order of the elements of a line: ascending with NaN last, or the reverse. Equal
// elements keep their order either way.
#pragma once

#include "core/dtype.h"
#include "cpu/isa.h"
#include "kernels/sorting.h"

namespace rush {

inline const rush_sorting_kernels& sorting_kernels() {
  static constexpr const rush_sorting_kernels* kChoices[] = RUSH_ISA_CHOICES(rush_sorting);
  return *kChoices[active_isa()];
}

// Contiguous elements, at least one, that are not complex.
struct Line {
  const char* at(int64_t position) const { return data + position * item_size(dtype); }
  const rush_key_kernels& kernels() const { return sorting_kernels().of[code(dtype)]; }
  // Copies the elements at these positions.
  void gather(int64_t count, const int64_t* positions, char* to) const;

  const char* data;
  int64_t length;
  DType dtype;
};

// Writes the positions of the elements whose ranks run from `first` up to `last`.
void find_ranks(const Line& line, bool descending, int64_t first, int64_t last, int64_t* positions);

}  // namespace rush
