#include "core/device.h"

#include <charconv>

#include "core/error.h"
#include "cuda/devices.h"

namespace rush {

const char* device_type_name(int8_t type) {
  return type == RUSH_CPU ? "cpu" : type == RUSH_CUDA ? "cuda" : nullptr;
}

int device_count(int8_t type) { return is_card({type}) ? cuda::device_count() : type == RUSH_CPU; }

Device parse_device(std::string_view text) {
  const size_t colon = text.find(':');
  for (int8_t type = 0; device_type_name(type); ++type) {
    if (text.substr(0, colon) != device_type_name(type)) continue;
    Device device{type, -1};
    if (colon == text.npos) return device;
    const char* end = text.data() + text.size();
    const auto read = std::from_chars(text.data() + colon + 1, end, device.index);
    if (read.ec == std::errc() && read.ptr == end && device.index >= 0) return device;
  }
  fail(RUSH_RUNTIME_ERROR, "expected a device such as 'cpu', 'cuda' or 'cuda:1', but got '", text,
       "'");
}

void fail_mixed_devices(Device first, Device second) {
  fail(RUSH_RUNTIME_ERROR, "expected all tensors to be on the same device, but found ", first,
       " and ", second);
}

Backend& card_backend(Device device) { return kHasCuda ? cuda::backend(device) : *kCpuBackend; }

Device available_device(Device device) {
  if (is_card(device)) return cuda::available(device);
  if (device.type == RUSH_CPU) return {};
  fail(RUSH_RUNTIME_ERROR, "the device '", device,
       "' is not available: this build runs on the CPU");
}

std::string describe(Device device) {
  const char* name = device_type_name(device.type);
  return (name ? name : "type " + describe(device.type)) +
         (device.index < 0 ? "" : ":" + describe(device.index));
}

}  // namespace rush
