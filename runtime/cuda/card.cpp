#include "cuda/card.h"

#include "core/context.h"
#include "core/error.h"
#include "cuda/chain.h"
#include "cuda/devices.h"

namespace rush::cuda {
namespace {

constexpr size_t kStreamCount = 32;

std::mutex cards_mutex;
std::atomic<Card*> cards[INT8_MAX + 1];

Stream* stream_of_call() {
  return has_streams.load(std::memory_order_relaxed) ? static_cast<Stream*>(calling_stream)
                                                     : nullptr;
}

// Throws unless the driver has the device and NVRTC can compile for it.
void check_device(int index) {
  const Driver& cu = driver();
  if (!cu.absence.empty()) fail(RUSH_RUNTIME_ERROR, cu.absence);
  if (index >= cu.device_count) fail(RUSH_RUNTIME_ERROR, "this machine has ", cu.device_count);
  int handle, major, minor;
  check(cu.cuDeviceGet(&handle, index));
  check(cu.cuDeviceGetAttribute(&major, kCapabilityMajor, handle));
  check(cu.cuDeviceGetAttribute(&minor, kCapabilityMinor, handle));
  check_architecture(10 * major + minor);
}

}  // namespace

// Programs choose "cuda" when this is positive, so the default device must be usable.
int device_count() {
  static const int count = [] {
    try {
      check_device(0);
      return driver().device_count;
    } catch (const Error&) {
      return 0;
    }
  }();
  return count;
}

Device available(Device device) { return Card::of(device).device; }
Backend& backend(Device device) { return Card::of(device); }
void synchronize(Device device) { Card::of(device).synchronize(); }

Card* Card::if_in_use(int index) { return cards[index].load(std::memory_order_acquire); }

Card& Card::of(Device device) {
  if (device.index < 0 && stream_of_call()) return stream_of_call()->card;
  const int index = std::max<int>(device.index, 0);
  if (Card* card = if_in_use(index)) return *card;
  try {
    check_device(index);
  } catch (const Error& error) {
    fail(RUSH_RUNTIME_ERROR, "the device '", device, "' is not available: ", error.what());
  }
  const std::lock_guard lock(cards_mutex);
  if (!cards[index]) cards[index] = new Card(index);
  return *cards[index];
}

Card::Card(int index) : device{RUSH_CUDA, static_cast<int8_t>(index)} {
  const Driver& cu = driver();
  int handle;
  char text[256];
  check(cu.cuDeviceGet(&handle, index));
  check(cu.cuDeviceGetName(text, sizeof text, handle));
  check(cu.cuDeviceGetAttribute(&major, kCapabilityMajor, handle));
  check(cu.cuDeviceGetAttribute(&minor, kCapabilityMinor, handle));
  check(cu.cuDeviceGetAttribute(&processors, kProcessorCount, handle));
  // The primary context is the one that other libraries use, so memory can pass between them.
  check(cu.cuDevicePrimaryCtxRetain(&context, handle));
  name = text;
}

void Card::synchronize() const {
  Chain::finish_current();
  const ContextGuard guard(context);
  check(driver().cuCtxSynchronize());
}

Stream& Card::current_stream() {
  Stream* chosen = stream_of_call();
  return chosen && &chosen->card == this ? *chosen : default_stream_;
}

Stream& Card::next_stream() {
  const std::lock_guard lock(mutex_);
  if (streams_.size() < kStreamCount) {
    CUstream_st* handle;
    const ContextGuard guard(context);
    check(driver().cuStreamCreate(&handle, kNonBlockingStream));
    streams_.emplace_back(*this, handle);
  }
  return streams_[streams_given_++ % kStreamCount];
}

size_t Card::Hash::operator()(const Variant& key) const {
  return reinterpret_cast<uintptr_t>(key.first.name) * 0x9e3779b97f4a7c15 + key.second * 31 +
         code(key.first.dtype);
}

CUfunc_st* Card::function(const Kernel& kernel, uint64_t variant) {
  return find_or_load(functions_, {kernel, variant}, [&] { return program_for(kernel, variant); });
}

CUfunc_st* Card::load(const Program& program) const {
  const std::string image = compiled(program, 10 * major + minor);
  CUmod_st* module;
  CUfunc_st* loaded;
  const ContextGuard guard(context);
  check(driver().cuModuleLoadData(&module, image.data()));
  check(driver().cuModuleGetFunction(&loaded, module, program.entry.c_str()));
  return loaded;
}

}  // namespace rush::cuda
