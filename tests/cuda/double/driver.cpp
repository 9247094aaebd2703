// A double of the CUDA driver, with two devices. It is as strict as the documentation allows: the
// host cannot touch device memory, fresh memory holds NaNs, writes just beyond an allocation are
// caught, and no work runs before something waits for it.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/kernels/job.h"
#include "double.h"
#include "threads.h"

struct CUstream_st {
  CUcontext context;
  std::deque<std::function<void()>> pending = {};
  uint64_t done = 0;
  int polls = 0;
};

struct CUctx_st {
  char* arena = nullptr;
  size_t used = 0, reach = 0;
  std::map<char*, size_t> allocations;
  std::deque<CUstream_st> streams{{this}};  // The first is the default.
  int openers = 0;
};

struct CUevent_st {
  CUcontext context;
  bool keeps_time;
  CUstream stream = nullptr;
  uint64_t ticket = 0;
  std::shared_ptr<std::chrono::steady_clock::time_point> time = {};
};

struct CUmod_st {
  CUcontext context;
  void* library;  // Null for a card's own code, which is loaded and never run.
  unsigned long long variant;
  std::string image;
};

struct CUfunc_st {
  CUmodule module;
  void (*kernel)(const void*);
};

namespace {

constexpr int kDevices = 2, kProcessors = 2, kPollsBeforeProgress = 3;
constexpr size_t kMemory = 256 << 20, kArena = 4 * kMemory, kAlignment = 256, kFence = 256;
constexpr char kUnset = '\xff';

std::recursive_mutex mutex;
pid_t initialised_in = 0;
CUctx_st contexts[kDevices];
thread_local CUcontext current = nullptr;
std::map<char*, size_t> pinned;
std::map<std::string, long> counts;
CUresult sticky = CUDA_SUCCESS;

#define ENTER                        \
  const std::lock_guard lock(mutex); \
  if (initialised_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED
#define ENTER_CONTEXT                              \
  ENTER;                                           \
  if (!current) return CUDA_ERROR_INVALID_CONTEXT; \
  if (sticky) return sticky
#define REQUIRE(condition, error) \
  if (!(condition)) return CUDA_ERROR_##error

void report(const char* fault) {
  std::fprintf(stderr, "the CUDA double: %s\n", fault);
  sticky = CUDA_ERROR_LAUNCH_FAILED;
}

// Lets a device's memory be touched for the length of a scope.
class Opened {
 public:
  explicit Opened(CUcontext context) : context_(context) {
    if (context_->openers++ == 0)
      mprotect(context_->arena, context_->reach, PROT_READ | PROT_WRITE);
  }
  ~Opened() {
    if (--context_->openers == 0) mprotect(context_->arena, context_->reach, PROT_NONE);
  }

 private:
  CUcontext context_;
};

bool lies_in(const std::map<char*, size_t>& blocks, const void* address, size_t bytes) {
  char* first = static_cast<char*>(const_cast<void*>(address));
  auto after = blocks.upper_bound(first);
  return after != blocks.begin() && (--after, first + bytes <= after->first + after->second);
}

CUstream resolved(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY ? &current->streams[0] : stream;
}

void run(CUstream stream, uint64_t ticket = UINT64_MAX) {
  if (stream->pending.empty() || stream->done >= ticket) return;
  const Opened opened(stream->context);
  while (!stream->pending.empty() && stream->done < ticket) {
    const std::function<void()> work = std::move(stream->pending.front());
    stream->pending.pop_front();
    if (!sticky) work();
    ++stream->done;
  }
  stream->polls = 0;
}

void run_all(CUcontext context) {
  // The latest stream goes first, which is the order least likely to be meant.
  for (size_t i = context->streams.size(); i-- > 0;) run(&context->streams[i]);
}

CUresult poll(CUstream stream, uint64_t ticket) {
  if (stream->done < ticket && ++stream->polls > kPollsBeforeProgress) run(stream, ticket);
  return stream->done < ticket ? CUDA_ERROR_NOT_READY : sticky;
}

size_t span_of(size_t bytes) { return (bytes + kFence + kAlignment - 1) / kAlignment * kAlignment; }

}  // namespace

void count(const char* name) {
  const std::lock_guard lock(mutex);
  ++counts[name];
}

extern "C" long double_count(const char* name) {
  const std::lock_guard lock(mutex);
  return counts[name];
}

CUresult enqueue(CUstream stream, std::function<void()> work) {
  ENTER_CONTEXT;
  stream = resolved(stream);
  REQUIRE(stream->context == current, INVALID_HANDLE);
  stream->pending.push_back(std::move(work));
  return CUDA_SUCCESS;
}

bool is_on_device(const void* address, size_t bytes) {
  const std::lock_guard lock(mutex);
  return current && lies_in(current->allocations, address, bytes);
}

CUresult cuInit(unsigned flags) {
  const std::lock_guard lock(mutex);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(!visible || *visible, NO_DEVICE);
  if (!initialised_in) initialised_in = getpid();
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_NO_DEVICE       ? "no CUDA-capable device is detected"
          : error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
                                              : "an error of the double";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* devices) {
  ENTER;
  return *devices = kDevices, CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  ENTER;
  REQUIRE(ordinal >= 0 && ordinal < kDevices, INVALID_DEVICE);
  return *device = ordinal, CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  ENTER;
  return std::snprintf(name, length, "Emulated card %d", device), CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  ENTER;
  const char* major = std::getenv("RUSHLIGHT_DOUBLE_CAPABILITY_MAJOR");
  const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, kProcessors},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device > 0 ? 8
                                                     : major    ? std::atoi(major)
                                                                : 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0}};
  REQUIRE(known.contains(attribute), INVALID_VALUE);
  return *value = known.at(attribute), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ENTER;
  *context = &contexts[device];
  if ((*context)->arena) return CUDA_SUCCESS;
  (*context)->arena = static_cast<char*>(
      mmap(nullptr, kArena, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  ENTER;
  return *context = current, CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER;
  return current = context, CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  ENTER_CONTEXT;
  count("waits");
  return run_all(current), sticky;
}

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  ENTER_CONTEXT;
  return *available = kMemory - current->used, *total = kMemory, CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  ENTER_CONTEXT;
  REQUIRE(bytes > 0, INVALID_VALUE);
  REQUIRE(bytes <= kMemory - current->used, OUT_OF_MEMORY);
  char* start = current->arena + kFence;
  for (const auto& [taken, size] : current->allocations) {
    if (start + span_of(bytes) <= taken) break;
    start = taken + span_of(size);
  }
  const size_t end = start + span_of(bytes) - current->arena;
  REQUIRE(end <= kArena, OUT_OF_MEMORY);
  count("allocations");
  current->reach = std::max(current->reach, end);
  current->allocations[start] = bytes;
  current->used += bytes;
  const Opened opened(current);
  if (start == current->arena + kFence) std::memset(current->arena, kUnset, kFence);
  std::memset(start, kUnset, span_of(bytes));
  return *address = reinterpret_cast<CUdeviceptr>(start), CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER_CONTEXT;
  char* start = reinterpret_cast<char*>(address);
  REQUIRE(current->allocations.contains(start), INVALID_VALUE);
  const size_t bytes = current->allocations.extract(start).mapped();
  current->used -= bytes;
  const Opened opened(current);
  run_all(current);
  for (const char* fence : {start - kFence, start + bytes}) {
    if (std::string_view(fence, kFence).find_first_not_of(kUnset) != std::string::npos) {
      report("a kernel wrote beyond an allocation");
    }
  }
  std::memset(start, kUnset, bytes);
  return sticky;
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(flags == CU_MEMHOSTALLOC_PORTABLE, INVALID_VALUE);
  REQUIRE(bytes <= kMemory, OUT_OF_MEMORY);
  *memory = std::aligned_alloc(kAlignment, span_of(bytes));
  return pinned[static_cast<char*>(*memory)] = bytes, CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* memory) {
  ENTER_CONTEXT;
  REQUIRE(pinned.erase(static_cast<char*>(memory)), INVALID_VALUE);
  return std::free(memory), CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr address, const void* from, size_t bytes, CUstream stream) {
  ENTER_CONTEXT;
  void* to = reinterpret_cast<void*>(address);
  REQUIRE(is_on_device(to, bytes), INVALID_VALUE);
  count("transfers");
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr address, size_t bytes, CUstream stream) {
  ENTER_CONTEXT;
  const void* from = reinterpret_cast<void*>(address);
  REQUIRE(is_on_device(from, bytes), INVALID_VALUE);
  count("transfers");
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to_address, CUcontext to_context, CUdeviceptr from_address,
                           CUcontext from_context, size_t bytes, CUstream stream) {
  ENTER_CONTEXT;
  void *to = reinterpret_cast<void*>(to_address), *from = reinterpret_cast<void*>(from_address);
  REQUIRE(lies_in(to_context->allocations, to, bytes), INVALID_VALUE);
  REQUIRE(lies_in(from_context->allocations, from, bytes), INVALID_VALUE);
  return enqueue(stream, [=] {
    const Opened written(to_context), read(from_context);
    std::memcpy(to, from, bytes);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, NOT_SUPPORTED);
  return *stream = &current->streams.emplace_back(CUstream_st{current}), CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream given) {
  ENTER_CONTEXT;
  const CUstream stream = resolved(given);
  return poll(stream, stream->done + stream->pending.size());
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER_CONTEXT;
  count("waits");
  return run(resolved(stream)), sticky;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(flags == CU_EVENT_WAIT_DEFAULT && event->stream, INVALID_VALUE);
  return enqueue(stream, [other = event->stream, ticket = event->ticket] { run(other, ticket); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(flags == CU_EVENT_DEFAULT || flags == CU_EVENT_DISABLE_TIMING, INVALID_VALUE);
  return *event = new CUevent_st{current, flags == CU_EVENT_DEFAULT}, CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER;
  return delete event, CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER_CONTEXT;
  REQUIRE(resolved(stream)->context == event->context, INVALID_HANDLE);
  event->stream = resolved(stream);
  event->ticket = event->stream->done + event->stream->pending.size() + 1;
  event->time = std::make_shared<std::chrono::steady_clock::time_point>();
  return enqueue(stream, [time = event->time] { *time = std::chrono::steady_clock::now(); });
}

CUresult cuEventQuery(CUevent event) {
  ENTER;
  return poll(event->stream, event->ticket);
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER;
  count("waits");
  return run(event->stream, event->ticket), sticky;
}

// The driver keeps the first version of this too, which is the one that CUDA 12 has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  ENTER;
  REQUIRE(start->keeps_time && end->keeps_time, INVALID_HANDLE);
  REQUIRE(start->stream->done >= start->ticket && end->stream->done >= end->ticket, NOT_READY);
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* given) {
  ENTER_CONTEXT;
  const char* image = static_cast<const char*>(given);
  if (std::string_view(image, 4) == "\177ELF") {
    // The table of sections comes after the names in them.
    uint64_t sections;
    std::memcpy(&sections, image + 40, sizeof sections);
    return *module = new CUmod_st{current, nullptr, 0, {image, sections}}, CUDA_SUCCESS;
  }
  REQUIRE(std::string_view(image).starts_with(kHostImage), INVALID_IMAGE);
  char* path;
  const unsigned long long variant = std::strtoull(image + std::strlen(kHostImage), &path, 10);
  void* library = dlopen(path + 1, RTLD_NOW | RTLD_LOCAL);
  if (!library) std::fprintf(stderr, "the CUDA double: %s\n", dlerror());
  REQUIRE(library, INVALID_IMAGE);
  return *module = new CUmod_st{current, library, variant, {}}, CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ENTER_CONTEXT;
  void* kernel = module->library ? dlsym(module->library, name) : nullptr;
  const std::string section = std::string(".text.") + name + '\0';
  REQUIRE(kernel || module->image.find(section) != std::string::npos, NOT_FOUND);
  *function = new CUfunc_st{module, reinterpret_cast<void (*)(const void*)>(kernel)};
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned across, unsigned down, unsigned deep,
                        unsigned threads, unsigned threads_down, unsigned threads_deep,
                        unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
  ENTER_CONTEXT;
  REQUIRE(function->module->context == current, INVALID_HANDLE);
  REQUIRE(across - 1 < INT32_MAX && down - 1 < 65535 && deep - 1 < 65535, INVALID_VALUE);
  // This is the bound that the kernels are compiled with.
  REQUIRE(threads - 1 < 512, INVALID_VALUE);
  REQUIRE(threads_down == 1 && threads_deep == 1 && shared_bytes == 0 && !parameters,
          NOT_SUPPORTED);
  REQUIRE(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE &&
              extra[4] == CU_LAUNCH_PARAM_END,
          INVALID_VALUE);
  const size_t size = *static_cast<size_t*>(extra[3]);
  REQUIRE(size <= 4096, INVALID_VALUE);
  count("launches");
  if (!function->kernel) return CUDA_SUCCESS;
  const char* first = static_cast<char*>(extra[1]);
  return enqueue(stream, [=, argument = std::vector(first, first + size)] {
    // The double has too little memory to need 64-bit positions, but they suit any launch.
    static const bool is_huge = std::getenv("RUSHLIGHT_DOUBLE_HUGE");
    emulated_variant = function->module->variant | is_huge * rush::cuda::kIsHuge;
    const char* fault = emulate(function->kernel, argument.data(), {across, down, deep}, threads);
    if (fault) report(fault);
  });
}
