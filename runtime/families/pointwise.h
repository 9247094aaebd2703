// Ops that make each element of the result from the matching elements of the inputs.
#pragma once

#include "core/target.h"
#include "families/kernel.h"

namespace rush {

struct Assertion {
  rush_error_kind kind;
  const char* message;
};

struct PointwiseKernel {
  KernelRules rules;
  const rush_pointwise_table* tables[RUSH_ISA_COUNT];
  uint8_t unread;   // A bit for each input that lends only its shape and dtype.
  uint8_t failing;  // A bit for each Category in which an assertion can fail.
  bool uses_position;
  const Assertion* assertions;
};

// The inputs broadcast to the output, which is not empty. Each is either apart from the output or
// the same as it. If the kernel uses positions, the output is contiguous.
struct PointwiseJob {
  const PointwiseKernel& kernel;
  const Invocation& invocation;
  const rush_tensor& output;
  Inputs inputs;
};

Tensor pointwise(const PointwiseKernel& kernel, Inputs inputs, Parameters parameters, Target out);

}  // namespace rush
