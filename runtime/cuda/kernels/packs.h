// Finds, reads and writes a thread's elements. RUSH_VARIANT is a constant, so that all the choices
// here are settled by the compiler, and a pack is one load or store of up to 16 bytes.
#pragma once

#include "cuda/kernels/elements.h"

namespace rush::cuda {

RUSH_INLINE bool variant_has(uint64_t flag) { return RUSH_VARIANT & flag; }
RUSH_INLINE int pack_width() { return 1 << (RUSH_VARIANT >> kWidthShift & 3); }
RUSH_INLINE int item_count() { return 1 << (RUSH_VARIANT >> kItemsShift & 3); }
RUSH_INLINE int pack_count() { return item_count() / pack_width(); }
RUSH_INLINE int form_of(int operand) {
  return RUSH_VARIANT >> (kFormsShift + kFormBits * operand) & 63;
}

RUSH_INLINE int size_in(int form) {
#define RUSH_SIZE(code, T) \
  if ((form & 15) == code) return sizeof(T);
  RUSH_EACH_DTYPE(RUSH_SIZE)
#undef RUSH_SIZE
  return 1;
}

struct alignas(16) AlignedBits {
  uint64_t low, high;
};

template <class T>
RUSH_INLINE T& at_address(uint64_t address) {
  return *static_cast<T*>(__cvta_global_to_generic(address));
}

RUSH_INLINE Bits fetch(uint64_t address, int bytes) {
  if (bytes == 1) return {at_address<uint8_t>(address), 0};
  if (bytes == 2) return {at_address<uint16_t>(address), 0};
  if (bytes == 4) return {at_address<uint32_t>(address), 0};
  if (bytes == 8) return {at_address<uint64_t>(address), 0};
  const AlignedBits both = at_address<AlignedBits>(address);
  return {both.low, both.high};
}

RUSH_INLINE void deposit(uint64_t address, int bytes, Bits bits) {
  if (bytes == 1) at_address<uint8_t>(address) = uint8_t(bits.low);
  if (bytes == 2) at_address<uint16_t>(address) = uint16_t(bits.low);
  if (bytes == 4) at_address<uint32_t>(address) = uint32_t(bits.low);
  if (bytes == 8) at_address<uint64_t>(address) = bits.low;
  if (bytes == 16) at_address<AlignedBits>(address) = AlignedBits{bits.low, bits.high};
}

// The element that starts `byte` bytes into the bits.
template <class T>
RUSH_INLINE T decode(int form, Bits bits, int byte = 0) {
  bits.low = byte < 8 ? bits.low >> 8 * byte : bits.high >> 8 * (byte - 8);
  if ((form & 15) == 11) return convert<T>(uint8_t(bits.low) != 0);
#define RUSH_DECODE(code, Kept) \
  if ((form & 15) == code) return convert<T>(same_bits<Kept>(bits));
  RUSH_EACH_DTYPE(RUSH_DECODE)
#undef RUSH_DECODE
  return {};
}

template <class T>
RUSH_INLINE Bits encode(int form, T value) {
#define RUSH_ENCODE(code, Kept) \
  if ((form & 15) == code) return same_bits<Bits>(convert<Kept>(value));
  RUSH_EACH_DTYPE(RUSH_ENCODE)
#undef RUSH_ENCODE
  return {};
}

// An offset in bytes for each operand.
template <int kUsed>
struct Spot {
  int64_t offsets[kUsed];
};

// Moves to step `index` of the loops. A step of the innermost one is `width` elements.
template <int kUsed, int kCount>
RUSH_INLINE Spot<kUsed> advanced(Spot<kUsed> spot, const Loops<kCount>& loops, int64_t index,
                                 int width = 1, bool is_flat = false) {
  const auto move = [&](int axis, int64_t steps) {
#pragma unroll
    for (int i = 0; i < kUsed; ++i) {
      const int64_t stride = loops.strides[i][axis];
      spot.offsets[i] +=
          variant_has(kIsHuge) ? steps * stride : uint64_t(uint32_t(steps)) * uint32_t(stride);
    }
  };
  int axis = 0;
#pragma unroll 1
  for (; !is_flat && axis + 1 < loops.depth; ++axis, width = 1) {
    const Divisor& size = loops.sizes[axis];
    const uint32_t low = uint32_t(index);
    const int64_t rest = variant_has(kIsHuge)
                             ? index / size.value
                             : (uint32_t(uint64_t(low) * size.factor >> 32) + low) >> size.shift;
    move(axis, (index - rest * size.value) * width);
    index = rest;
  }
  move(axis, index * width);
  return spot;
}

// Where some packs lie: `first`, and others that follow it at intervals of `step`. One that is
// past the end stands on the last, so that reading needs no branch.
template <int kUsed>
struct Packs {
  template <int kCount>
  RUSH_METHOD void find(const Walk<kCount>& walk, Spot<kUsed> start, int64_t first, int step) {
#pragma unroll
    for (int p = 0; p < pack_count(); ++p) {
      numbers[p] = first + p * step;
      is_real[p] = numbers[p] < walk.packs;
      spots[p] = advanced(start, walk.loops, is_real[p] ? numbers[p] : walk.packs - 1, pack_width(),
                          variant_has(kIsFlat));
    }
  }

  template <class T, int kCount>
  RUSH_METHOD void read(const Walk<kCount>& walk, int operand, int form, T* items) const {
    const int size = size_in(form), way = form & kImmediate, width = pack_width();
#pragma unroll
    for (int p = 0; p < pack_count(); ++p) {
      const uint64_t address = walk.operands[operand].low + spots[p].offsets[operand];
      Bits bits = walk.operands[operand];
      if (way != kImmediate) bits = fetch(address, way == kPacked ? size * width : size);
#pragma unroll
      for (int i = 0; i < width; ++i) {
        if (way == kStrided && i > 0)
          bits = fetch(address + i * walk.loops.strides[operand][0], size);
        items[p * width + i] = decode<T>(form, bits, way == kPacked ? i * size : 0);
      }
    }
  }

  template <class T, int kCount>
  RUSH_METHOD void write(const Walk<kCount>& walk, int operand, int form, const T* items) const {
    const int size = size_in(form), width = pack_width();
    const bool is_packed = (form & kImmediate) == kPacked;
#pragma unroll
    for (int p = 0; p < pack_count(); ++p) {
      if (!is_real[p]) continue;
      const uint64_t address = walk.operands[operand].low + spots[p].offsets[operand];
      Bits pack{};
#pragma unroll
      for (int i = 0; i < width; ++i) {
        const Bits bits = encode(form, items[p * width + i]);
        if (!is_packed) {
          deposit(address + i * walk.loops.strides[operand][0], size, bits);
        } else if (i * size < 8) {
          pack.low |= bits.low << 8 * i * size;
        } else {
          pack.high |= bits.low << 8 * (i * size - 8);
        }
      }
      if (is_packed) deposit(address, size * width, pack);
    }
  }

  RUSH_METHOD bool has(int item) const { return is_real[item / pack_width()]; }
  // An item's place in the whole walk.
  RUSH_METHOD int64_t index_of(int item) const {
    return numbers[item / pack_width()] * pack_width() + item % pack_width();
  }

  Spot<kUsed> spots[kMostItems];
  int64_t numbers[kMostItems];
  bool is_real[kMostItems];
};

// One item of each input.
template <class T>
struct Item {
  RUSH_METHOD T operator[](int input) const { return inputs[input][item]; }

  const T (*inputs)[kMostItems];
  int item;
  int64_t index;
};

// Packs, with what the inputs hold there.
template <class T, int kInputs>
struct Batch : Packs<1 + kInputs> {
  RUSH_METHOD void load(const Walk<kOperands>& walk, Spot<1 + kInputs> start, int64_t first,
                        int step) {
    this->find(walk, start, first, step);
    read_from<0>(walk);
  }

  // In a loop, the compiler would work on the code for every form before it saw which is needed.
  template <int kInput>
  RUSH_METHOD void read_from(const Walk<kOperands>& walk) {
    if constexpr (kInput < kInputs) {
      this->read(walk, 1 + kInput, form_of(1 + kInput), inputs[kInput]);
      read_from<kInput + 1>(walk);
    }
  }

  RUSH_METHOD Item<T> operator[](int item) const { return {inputs, item, this->index_of(item)}; }

  // Writes value(item) for each, to the output or else over an input.
  template <class Value>
  RUSH_METHOD void store(const Walk<kOperands>& walk, Value value, int operand = 0) const {
    decltype(value((*this)[0])) results[kMostItems];
#pragma unroll
    for (int i = 0; i < item_count(); ++i) results[i] = value((*this)[i]);
    this->write(walk, operand, form_of(operand), results);
  }

  T inputs[kInputs > 0 ? kInputs : 1][kMostItems];
};

}  // namespace rush::cuda
