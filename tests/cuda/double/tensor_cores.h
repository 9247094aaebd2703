// The instructions of runtime/cuda/kernels/tensor_cores.h, as the PTX manual describes them.
#pragma once

namespace rush::cuda {

// Gives every lane what each lane of its warp offers.
template <class T>
const T* offers(T own) {
  static T all[1024];
  emulated_shuffle(~0u, 0, 0);
  all[threadIdx.x] = own;
  emulated_shuffle(~0u, 0, 0);
  return all + threadIdx.x / 32 * 32;
}

struct PendingCopies {
  struct Copy {
    AlignedBits *to, bits;
  } each[32];
  int count;
};
inline PendingCopies pending_copies[1024];

// Until the thread waits, the place holds neither its old bytes nor its new ones.
inline void start_copy(void* to, const void* from, bool is_real) {
  PendingCopies& own = pending_copies[threadIdx.x];
  own.each[own.count++] = {(AlignedBits*)to, is_real ? *(const AlignedBits*)from : AlignedBits{}};
  *(AlignedBits*)to = {~0ull, ~0ull};
}

inline void finish_copies() {
  for (PendingCopies& own = pending_copies[threadIdx.x]; own.count > 0; --own.count) {
    *own.each[own.count - 1].to = own.each[own.count - 1].bits;
  }
}

template <bool kTransposes>
void load_matrices(uint32_t* x, const void* row) {
  struct Row {
    uint16_t each[8];
  };
  const Row* rows = offers(same_bits<Row>(AlignedBits(*(const AlignedBits*)row)));
  const int group = threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
  for (int i = 0; i < 4; ++i, rows += 8) {
    x[i] = kTransposes ? rows[pair].each[group] | rows[pair + 1].each[group] << 16
                       : rows[group].each[pair] | rows[group].each[pair + 1] << 16;
  }
}

template <class Half>
void multiply_add(float* c, const uint32_t* a, const uint32_t* b) {
  struct Fragments {
    float a[8], b[4];
  } own;
  for (int i = 0; i < 8; ++i) own.a[i] = same_bits<Half>(uint16_t(a[i / 2] >> i % 2 * 16));
  for (int i = 0; i < 4; ++i) own.b[i] = same_bits<Half>(uint16_t(b[i / 2] >> i % 2 * 16));
  const Fragments* lanes = offers(own);
  for (int i = 0; i < 4; ++i) {
    const int row = threadIdx.x % 32 / 4 + i / 2 * 8, column = threadIdx.x % 4 * 2 + i % 2;
    for (int k = 0; k < 16; ++k) {
      c[i] += lanes[row % 8 * 4 + k % 8 / 2].a[k / 8 * 4 + row / 8 * 2 + k % 2] *
              lanes[column * 4 + k % 8 / 2].b[k / 8 * 2 + k % 2];
    }
  }
}

template <class Half>
uint32_t paired(float first, float second) {
  return Half(first).bits | uint32_t(Half(second).bits) << 16;
}

}  // namespace rush::cuda
