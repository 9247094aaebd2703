// The part of CUDA's driver interface that is used, declared here so that building needs no
// toolkit.
#pragma once

#include <cstdint>
#include <string>

struct CUctx_st;
struct CUstream_st;
struct CUevent_st;
struct CUmod_st;
struct CUfunc_st;

namespace rush::cuda {

using Address = unsigned long long;

constexpr int kOutOfMemory = 2, kNotReady = 600;
constexpr int kProcessorCount = 16, kCapabilityMajor = 75, kCapabilityMinor = 76;
constexpr unsigned kNonBlockingStream = 1, kEventWithoutTiming = 2, kPortableHostMemory = 1;
constexpr uintptr_t kArgumentsPointer = 1, kArgumentsSize = 2;

// Each function, the suffix of its symbol, and its parameters.
#define RUSH_DRIVER_FUNCTIONS(X)                                                              \
  X(cuInit, , unsigned)                                                                       \
  X(cuDriverGetVersion, , int*)                                                               \
  X(cuGetErrorString, , int, const char**)                                                    \
  X(cuDeviceGetCount, , int*)                                                                 \
  X(cuDeviceGet, , int*, int)                                                                 \
  X(cuDeviceGetName, , char*, int, int)                                                       \
  X(cuDeviceGetAttribute, , int*, int, int)                                                   \
  X(cuDevicePrimaryCtxRetain, , CUctx_st**, int)                                              \
  X(cuCtxGetCurrent, , CUctx_st**)                                                            \
  X(cuCtxSetCurrent, , CUctx_st*)                                                             \
  X(cuCtxSynchronize, , void)                                                                 \
  X(cuMemGetInfo, _v2, size_t*, size_t*)                                                      \
  X(cuMemAlloc, _v2, Address*, size_t)                                                        \
  X(cuMemFree, _v2, Address)                                                                  \
  X(cuMemHostAlloc, , void**, size_t, unsigned)                                               \
  X(cuMemFreeHost, , void*)                                                                   \
  X(cuMemcpyHtoDAsync, _v2, Address, const void*, size_t, CUstream_st*)                       \
  X(cuMemcpyDtoHAsync, _v2, void*, Address, size_t, CUstream_st*)                             \
  X(cuMemcpyPeerAsync, , Address, CUctx_st*, Address, CUctx_st*, size_t, CUstream_st*)        \
  X(cuStreamCreate, , CUstream_st**, unsigned)                                                \
  X(cuStreamQuery, , CUstream_st*)                                                            \
  X(cuStreamSynchronize, , CUstream_st*)                                                      \
  X(cuStreamWaitEvent, , CUstream_st*, CUevent_st*, unsigned)                                 \
  X(cuEventCreate, , CUevent_st**, unsigned)                                                  \
  X(cuEventDestroy, _v2, CUevent_st*)                                                         \
  X(cuEventRecord, , CUevent_st*, CUstream_st*)                                               \
  X(cuEventQuery, , CUevent_st*)                                                              \
  X(cuEventSynchronize, , CUevent_st*)                                                        \
  X(cuEventElapsedTime, , float*, CUevent_st*, CUevent_st*)                                   \
  X(cuModuleLoadData, , CUmod_st**, const void*)                                              \
  X(cuModuleGetFunction, , CUfunc_st**, CUmod_st*, const char*)                               \
  X(cuLaunchKernel, , CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, CUstream_st*, void**, void**)

struct Driver {
#define RUSH_DECLARE(name, suffix, ...) int (*name)(__VA_ARGS__);
  RUSH_DRIVER_FUNCTIONS(RUSH_DECLARE)
#undef RUSH_DECLARE
  int version;  // 1000 times the major version, and 10 times the minor.
  int device_count;
  std::string absence;  // Why there are no devices.
};

// Loads it on first use. If that fails it has no devices, and its functions must not be called.
const Driver& driver();

[[noreturn]] void fail_in_driver(int result);
inline void check(int result) {
  if (result != 0) [[unlikely]]
    fail_in_driver(result);
}

// Makes a context current on this thread, and restores the caller's when the scope ends.
class [[nodiscard]] ContextGuard {
 public:
  explicit ContextGuard(CUctx_st* context) {
    check(driver().cuCtxGetCurrent(&previous_));
    is_changed_ = previous_ != context;
    if (is_changed_) check(driver().cuCtxSetCurrent(context));
  }
  ~ContextGuard() {
    if (is_changed_) driver().cuCtxSetCurrent(previous_);
  }
  ContextGuard(const ContextGuard&) = delete;

 private:
  CUctx_st* previous_;
  bool is_changed_;
};

// For the result of a query.
inline bool is_done(int result) { return result != kNotReady && (check(result), true); }

}  // namespace rush::cuda
