#include "cpu/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <mutex>
#include <string>

#include "core/error.h"
#include "cpu/spin.h"

namespace rush {

namespace {

// The library is built for 64 threads, and has working buffers to match.
constexpr int kMaxCalls = 48;

std::atomic<void*> library{nullptr};
std::atomic<int> calls{0};
std::mutex loading;

bool try_enter() {
  int count = calls.load();
  return count < kMaxCalls && calls.compare_exchange_weak(count, count + 1);
}

[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { loading.lock(); }, [] { loading.unlock(); },
                   [] {
                     calls = 0;
                     loading.unlock();
                   });

// Read at load, since the path can be relative to a working directory that changes.
const std::string own_folder = [] {
  Dl_info self{};
  char path[PATH_MAX];
  if (dladdr(&library, &self) == 0 || realpath(self.dli_fname, path) == nullptr)
    return std::string("./");
  std::string file = path;
  return file.substr(0, file.rfind('/') + 1);
}();

// As it loads, OpenBLAS starts a thread for each further core that the loading thread may run on.
class OnOneCore {
 public:
#ifdef __linux__
  OnOneCore() {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pinned_ = sched_getaffinity(0, sizeof before_, &before_) == 0 &&
              sched_setaffinity(0, sizeof one, &one) == 0;
  }
  ~OnOneCore() {
    if (pinned_) sched_setaffinity(0, sizeof before_, &before_);
  }

 private:
  cpu_set_t before_;
  bool pinned_;
#endif
};

void* look_up(void* handle, const char* name) {
  void* symbol = dlsym(handle, (std::string("scipy_") + name).c_str());
  if (symbol == nullptr) fail(RUSH_RUNTIME_ERROR, "OpenBLAS has no function ", name);
  return symbol;
}

// OpenBLAS exits the process if it cannot map a buffer of 32 MiB. This is room for itself and
// three.
void check_room() {
  constexpr size_t kRoom = size_t{128} << 20;
  const auto is_limited = [](auto resource) {
    rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
  void* room = mmap(nullptr, kRoom, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED)
    fail(RUSH_OUT_OF_MEMORY_ERROR, "not enough memory for OpenBLAS's buffers");
  munmap(room, kRoom);
}

void load() {
  std::lock_guard lock(loading);
  if (library.load() != nullptr) return;
  int flags = RTLD_NOW | RTLD_LOCAL;
#if defined(RTLD_DEEPBIND) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Its calls to itself must not land in another copy that the host has loaded globally.
  flags |= RTLD_DEEPBIND;
#endif
  [[maybe_unused]] OnOneCore pinned;
  void* handle = dlopen((own_folder + "libscipy_openblas.so").c_str(), flags);
  if (handle == nullptr) fail(RUSH_RUNTIME_ERROR, "cannot load OpenBLAS: ", std::string(dlerror()));
  reinterpret_cast<void (*)(int)>(look_up(handle, "openblas_set_num_threads"))(1);
  library.store(handle);
}

}  // namespace

BlasCall::BlasCall() {
  check_room();
  if (library.load() == nullptr) load();
  wait_until(try_enter);
}

BlasCall::~BlasCall() { --calls; }

void* BlasCall::find_symbol(const char* name) { return look_up(library.load(), name); }

}  // namespace rush
