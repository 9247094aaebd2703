#include "cuda/driver.h"

#include <unistd.h>

#include "core/error.h"
#include "cuda/library.h"

namespace rush::cuda {
namespace {

pid_t loading_process;

const char* text_of(const Driver& loaded, int result) {
  const char* text = nullptr;
  loaded.cuGetErrorString(result, &text);
  return text ? text : "unknown error";
}

void load(Driver& loaded) {
  const Library library("libcuda.so.1");
  if (!library) fail(RUSH_RUNTIME_ERROR, "no NVIDIA driver is installed");
#define RUSH_FIND(name, suffix, ...) library.find(loaded.name, #name #suffix);
  RUSH_DRIVER_FUNCTIONS(RUSH_FIND)
#undef RUSH_FIND
  loading_process = getpid();
  int result = loaded.cuInit(0);
  if (result == 0) result = loaded.cuDriverGetVersion(&loaded.version);
  if (result == 0) result = loaded.cuDeviceGetCount(&loaded.device_count);
  if (result != 0)
    fail(RUSH_RUNTIME_ERROR, "CUDA driver error ", result, ": ", text_of(loaded, result));
  if (loaded.version < 12000) fail(RUSH_RUNTIME_ERROR, "the driver is older than CUDA 12");
}

}  // namespace

const Driver& driver() {
  static const Driver& instance = *[] {
    auto* loaded = new Driver{};
    try {
      load(*loaded);
    } catch (const Error& error) {
      loaded->device_count = 0;
      loaded->absence = error.what();
    }
    return loaded;
  }();
  return instance;
}

void fail_in_driver(int result) {
  if (getpid() != loading_process) {
    fail(RUSH_RUNTIME_ERROR, "CUDA cannot be used after a fork; start the process afresh");
  }
  fail(result == kOutOfMemory ? RUSH_OUT_OF_MEMORY_ERROR : RUSH_RUNTIME_ERROR, "CUDA error ",
       result, ": ", text_of(driver(), result));
}

}  // namespace rush::cuda
