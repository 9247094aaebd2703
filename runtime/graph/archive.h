// The zip file that torch.export.save writes.
#pragma once

#include "graph/document.h"
#include "io/input.h"
#include "io/output.h"

namespace rush::graph {

// Of the schema of the program's JSON.
constexpr int64_t kMajorVersion = 8, kMinorVersion = 20;

struct NamedTensor {
  enum Kind : int8_t { kParameter, kBuffer, kConstant };

  std::string name;
  Kind kind;
  Tensor tensor;  // Tied weights share one.
};

struct Archive {
  Value program;
  std::vector<NamedTensor> state;
  std::string sample_inputs;  // A checkpoint that only PyTorch reads.
};

// With a device, every tensor goes there.
Archive read_archive(const io::Input& input, std::optional<Device> device);
io::Output write_archive(const Archive& archive);

}  // namespace rush::graph
