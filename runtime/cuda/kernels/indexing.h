// Reading and writing through indices.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

// Pairs each plain element with the picked one that its index leads to.
struct PickWork {
  enum { kPlain, kPicked, kIndex, kCount };
  Walk<kCount> walk;
  int64_t wrap;  // Is added to a negative index.
  int64_t size, stride;
  Status* status;
};

struct BoundsWork {
  int64_t count;
  const int64_t* indices;
  int64_t lowest, limit;
  Status* status;
};

struct OffsetsWork {
  int64_t count;
  const int64_t* indices;
  int64_t size, stride;
  bool is_first;
  int64_t* offsets;
};

struct ListWork {
  int64_t count;
  const int64_t* totals;  // How many are true, up to and including each.
  int64_t* positions;
};

struct DivideWork {
  int64_t count, divisor;
  int64_t *numbers, *quotients;
};

#ifdef __CUDACC_RTC__
// Calls visit(plain, picked) with their addresses, unless the index is out of bounds.
template <class Visit>
RUSH_INLINE void each_pick(const PickWork& work, Visit visit) {
  const Walk<PickWork::kCount>& walk = work.walk;
  for (int64_t i = thread_number(); i < walk.packs; i += int64_t(gridDim.x) * blockDim.x) {
    const auto spot = advanced(Spot<PickWork::kCount>{}, walk.loops, i);
    const auto address = [&](int operand) {
      return walk.operands[operand].low + spot.offsets[operand];
    };
    int64_t index = at_address<int64_t>(address(PickWork::kIndex));
    index += index < 0 ? work.wrap : 0;
    if (uint64_t(index) < uint64_t(work.size)) {
      visit(address(PickWork::kPlain), address(PickWork::kPicked) + index * work.stride);
    } else if (work.status) {
      work.status->has_failed = true;
    }
  }
}

RUSH_INLINE void take(const PickWork& work) {
  each_pick(work, [](uint64_t plain, uint64_t picked) {
    deposit(plain, sizeof(Stored), fetch(picked, sizeof(Stored)));
  });
}

RUSH_INLINE void put(const PickWork& work) {
  each_pick(work, [](uint64_t plain, uint64_t picked) {
    deposit(picked, sizeof(Stored), fetch(plain, sizeof(Stored)));
  });
}

// Replaces an element with change(element), by swapping the aligned word that holds it.
template <class Word, class T, class Change>
RUSH_INLINE void update_in_word(T* element, Change change) {
  const int shift = 8 * (uint64_t(element) % sizeof(Word));
  Word* word = (Word*)(uint64_t(element) - shift / 8);
  const Word mask = (~Word(0) >> 8 * (sizeof(Word) - sizeof(T))) << shift;
  for (Word seen = *word, expected = ~seen; seen != expected;) {
    expected = seen;
    const T changed = change(same_bits<T>(Word(seen >> shift)));
    seen = atomicCAS(word, expected, (expected & ~mask) | same_bits<Word>(changed) << shift);
  }
}

// No word holds a complex128, so the host gives its products to one thread.
template <class T, class Change>
RUSH_INLINE void update(T* element, Change change) {
  if constexpr (sizeof(T) == 16) {
    *element = change(*element);
  } else if constexpr (sizeof(T) == 8) {
    update_in_word<uint64_t>(element, change);
  } else {
    update_in_word<uint32_t>(element, change);
  }
}

template <class T>
RUSH_INLINE void add_atomically(T* element, T value) {
  if constexpr (kIsComplex<T>) {
    atomicAdd(&element->re, value.re);
    atomicAdd(&element->im, value.im);
  } else if constexpr (kIsSame<T, int64_t>) {
    atomicAdd((uint64_t*)element, uint64_t(value));
  } else if constexpr (sizeof(T) >= 4) {
    atomicAdd(element, value);
  } else {
    update(element, [&](T old) { return T(old + value); });
  }
}

RUSH_INLINE void put_sums(const PickWork& work) {
  each_pick(work, [](uint64_t plain, uint64_t picked) {
    add_atomically(&at_address<Stored>(picked), at_address<Stored>(plain));
  });
}

RUSH_INLINE void put_products(const PickWork& work) {
  each_pick(work, [](uint64_t plain, uint64_t picked) {
    update(&at_address<Stored>(picked),
           [&](Stored old) { return Stored(old * at_address<Stored>(plain)); });
  });
}

template <bool kIsLeast, class T = Stored>
RUSH_INLINE void put_extremes(const PickWork& work) {
  each_pick(work, [](uint64_t plain, uint64_t picked) {
    const T value = at_address<T>(plain);
    update(&at_address<T>(picked), [&](T old) {
      return (kIsLeast ? value < old : value > old) || value != value ? value : old;
    });
  });
}

RUSH_INLINE void check_bounds(const BoundsWork& work) {
  const int64_t i = thread_number();
  if (i >= work.count || (work.indices[i] >= work.lowest && work.indices[i] < work.limit)) return;
  work.status->culprit = work.indices[i];
  work.status->has_failed = true;
}

RUSH_INLINE void add_offsets(const OffsetsWork& work) {
  const int64_t i = thread_number();
  if (i >= work.count) return;
  const int64_t index = work.indices[i] + (work.indices[i] < 0 ? work.size : 0);
  work.offsets[i] = (work.is_first ? 0 : work.offsets[i]) + index * work.stride;
}

RUSH_INLINE void list_true(const ListWork& work) {
  const int64_t i = thread_number();
  if (i >= work.count) return;
  const int64_t before = i > 0 ? work.totals[i - 1] : 0;
  if (work.totals[i] > before) work.positions[before] = i;
}

// Leaves the remainders in `numbers`.
RUSH_INLINE void divide(const DivideWork& work) {
  const int64_t i = thread_number();
  if (i >= work.count) return;
  work.quotients[i] = work.numbers[i] / work.divisor;
  work.numbers[i] %= work.divisor;
}
#endif

}  // namespace rush::cuda
