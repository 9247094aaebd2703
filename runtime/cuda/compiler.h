// Turns kernels into a card's machine code, with NVRTC.
#pragma once

#include <string>
#include <vector>

#include "core/dtype.h"

namespace rush::cuda {

// The two strings are literals.
struct Kernel {
  const char* file;  // In cuda/kernels, without its suffix. Null for one generated from ops.yaml.
  const char* name;
  DType dtype;
  friend bool operator==(const Kernel&, const Kernel&) = default;
};

struct Program {
  std::string source, entry;
  std::vector<std::string> options;
};

Program program_for(const Kernel& kernel, uint64_t variant);
// The parts of a program that is put together from generated kernels.
std::string_view generated_source(std::string_view name);
const char* suffix_of(DType compute);
std::vector<std::string> options_for_generated(uint64_t variant);

// `architecture` is 90 for compute capability 9.0. Throws unless NVRTC loads and supports it.
void check_architecture(int architecture);
std::string compiled(const Program& program, int architecture);

}  // namespace rush::cuda
