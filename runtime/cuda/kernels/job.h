// What the host tells a kernel of the element families. Like every header in this folder it is
// read by the host's compiler and by NVRTC, which has no system headers.
#pragma once

#include "kernels/types.h"

namespace rush::cuda {

#ifndef __CUDACC_RTC__
// A hand-written kernel is built for one dtype, whose types only the card needs to know.
using Stored = void;
using Compute = void;
#endif

constexpr int kMostAxes = 8, kMostThreads = 512, kMostItems = 8;
// The output, and then the inputs.
constexpr int kOperands = 1 + RUSH_MAX_INPUTS;

// A kernel is compiled for one variant: 16 bits of plan, and then the form of each operand.
//
// A thread takes 1 << items elements at once, in packs of 1 << width along the innermost axis.
constexpr int kWidthShift = 0, kItemsShift = 2, kFormsShift = 16, kFormBits = 6;
constexpr uint64_t kIsFlat = 1 << 4;       // The packs lie along one axis.
constexpr uint64_t kIsHuge = 1 << 5;       // Positions or strides need 64 bits.
constexpr uint64_t kIsAcross = 1 << 6;     // Neighbouring threads take neighbouring lines.
constexpr uint64_t kIsHeld = 1 << 7;       // A whole line fits in its team's registers.
constexpr uint64_t kFirstOption = 1 << 8;  // This and the next 7 are a kernel's own.

// A form is a dtype's code, and one of these for how a pack lies in memory.
constexpr int kStrided = 0, kPacked = 16, kRepeated = 32, kImmediate = 48;

// Divides numbers below 2^31 with a multiplication.
struct Divisor {
  int64_t value;
  uint32_t factor, shift;
};

// Nested loops, the innermost first. Strides are in bytes.
template <int kCount>
struct Loops {
  int64_t depth;
  Divisor sizes[kMostAxes];
  int64_t strides[kCount][kMostAxes];
};

struct Bits {
  uint64_t low, high;
};

// The elements that a kernel visits. The innermost loop counts packs.
template <int kCount>
struct Walk {
  int64_t packs;
  Bits operands[kCount];  // An address, or the element itself if it is immediate.
  Loops<kCount> loops;
};

// Host memory, where a kernel reports what it refused.
struct Status {
  int64_t has_failed, culprit;
  uint8_t assertions[32];
};

struct PointwiseWork {
  Walk<kOperands> walk;
  rush_param params[RUSH_MAX_PARAMS];
  Status* status;
};

// A team of threads walks each line. The sizes of teams and of blocks are powers of two.
struct LinesWork {
  Walk<kOperands> walk;
  Loops<kOperands> starts;
  int64_t lines, length;
  int32_t team;
  // A long line is cut into parts. A first launch finds their totals, and a second uses them.
  int32_t parts;
  bool has_totals;
  void* totals;
  void* extras[4];  // A kernel's own arrays.
  rush_param params[RUSH_MAX_PARAMS];
  Status* status;
};

// Pointwise kernels that run as one.
constexpr int kChainOperands = 16, kChainParams = 48;
struct ChainWork {
  Walk<kChainOperands> walk;
  rush_param params[kChainParams];
};

}  // namespace rush::cuda
