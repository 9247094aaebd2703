// Where a tensor's elements live, and the work that each kind of device does for itself.
#pragma once

#include <string>

#include "abi/rushlight_core.h"

namespace rush {

struct Device {
  int8_t type = RUSH_CPU;
  int8_t index = -1;
  friend bool operator==(Device, Device) = default;
};

#ifdef __wasm__
constexpr bool kHasCuda = false;
#else
constexpr bool kHasCuda = true;
#endif

// Without kHasCuda, the code that this guards is left out of the build.
inline bool is_card(Device device) { return kHasCuda && device.type == RUSH_CUDA; }

// Reads "cpu", "cuda" or "cuda:1".
Device parse_device(std::string_view text);
// Null for an unknown type.
const char* device_type_name(int8_t type);
int device_count(int8_t type);
// The device as a tensor records it. Throws if this machine has none such.
Device available_device(Device device);
std::string describe(Device device);
[[noreturn]] void fail_mixed_devices(Device first, Device second);

struct PointwiseJob;
struct ReductionJob;
struct LinesJob;

// The families settle dtypes, shapes and errors, and then hand a job to the device's backend.
class Backend {
 public:
  virtual void* allocate(int64_t bytes) = 0;
  virtual void free(void* memory, size_t bytes) noexcept = 0;
  // `from` broadcasts to the shape of `to`, and does not overlap it.
  virtual void copy(const rush_tensor& to, const rush_tensor& from) = 0;
  // Returns a bit for each assertion of the kernel that failed.
  virtual int32_t run(const PointwiseJob& job) = 0;
  virtual void run(const ReductionJob& job) = 0;
  virtual void run(const LinesJob& job) = 0;
};

extern Backend* const kCpuBackend;
Backend& card_backend(Device device);

inline Backend& backend(Device device) {
  if (is_card(device)) [[unlikely]]
    return card_backend(device);
  return *kCpuBackend;
}

}  // namespace rush
