// The library's version, its plain types, and the settings of the process.
#include "abi/boundary.h"
#include "cpu/allocator.h"
#include "cpu/isa.h"
#include "cpu/parallel.h"
#include "cuda/devices.h"

using namespace rush;

int32_t rush_abi_version() { return RUSH_ABI_VERSION; }
const char* rush_version() { return RUSH_VERSION; }

const char* rush_dtype_name(rush_dtype dtype) {
  return is_dtype(dtype) ? kDTypeFacts[dtype].name : nullptr;
}

int64_t rush_dtype_size(rush_dtype dtype) { return is_dtype(dtype) ? kDTypeFacts[dtype].size : 0; }

rush_dtype rush_dtype_promote(rush_dtype first, rush_dtype second) {
  if (!is_dtype(first) || !is_dtype(second)) return RUSH_DTYPE_NONE;
  return abi::give(promote_types(checked_dtype(first), checked_dtype(second)));
}

rush_error* rush_device_parse(const char* text, rush_device* device) {
  return abi::guarded("device", [&] {
    abi::given(device, "device") = abi::give(parse_device(abi::str(text, "text")));
  });
}

const char* rush_device_type_name(int8_t type) { return device_type_name(type); }
int32_t rush_device_count(int8_t type) { return device_count(type); }

rush_scalar rush_scalar_bool(bool value) { return {RUSH_SCALAR_BOOL, value, 0, 0}; }
rush_scalar rush_scalar_int(int64_t value) { return {RUSH_SCALAR_INT, value, 0, 0}; }
rush_scalar rush_scalar_float(double value) { return {RUSH_SCALAR_FLOAT, 0, value, 0}; }
rush_scalar rush_scalar_complex(double real, double imag) {
  return {RUSH_SCALAR_COMPLEX, 0, real, imag};
}

rush_dtype rush_get_default_dtype() { return abi::give(default_dtype()); }

rush_error* rush_set_default_dtype(rush_dtype dtype) {
  return abi::guarded("set_default_dtype", [&] { set_default_dtype(abi::dtype(dtype, "dtype")); });
}

int32_t rush_get_num_threads() { return thread_count(); }

rush_error* rush_set_num_threads(int32_t count) {
  return abi::guarded("set_num_threads", [&] { set_thread_count(count); });
}

rush_error* rush_instruction_set(const char** name) {
  return abi::guarded("instruction_set", [&] { abi::given(name, "name") = active_isa_name(); });
}

rush_memory_stats rush_get_memory_stats() {
  rush_memory_stats stats = host_memory_stats();
  if (kHasCuda) stats.live_bytes += cuda::live_bytes();
  return stats;
}
void rush_empty_cache() { empty_host_cache(); }
