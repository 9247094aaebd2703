// Cards, streams, events and their memory.
#include "abi/boundary.h"
#include "cuda/devices.h"
#include "cuda/library.h"
#include "cuda/pinned.h"

using namespace rush;
using cuda::Card;

struct rush_cuda_event {
  cuda::Event point;
  bool keeps_time;
};

namespace {

Card& card_at(int32_t index) {
  if (index < 0 || index > INT8_MAX) fail(RUSH_VALUE_ERROR, index, " is not a device's index");
  return Card::of({RUSH_CUDA, static_cast<int8_t>(index)});
}

}  // namespace

rush_error* rush_cuda_add_package_folder(const char* folder) {
  return abi::guarded("add_package_folder",
                      [&] { cuda::add_package_folder(std::string(abi::str(folder, "folder"))); });
}

rush_error* rush_cuda_get_info(int32_t device, rush_cuda_info* info) {
  return abi::guarded("get_device_properties", [&] {
    rush_cuda_info& slot = abi::given(info, "info");
    const Card& card = card_at(device);
    size_t available, total;
    const cuda::ContextGuard guard(card.context);
    cuda::check(cuda::driver().cuMemGetInfo(&available, &total));
    slot = {card.name.c_str(), card.major,     card.minor,
            card.processors,   int64_t(total), int64_t(available)};
  });
}

rush_error* rush_cuda_synchronize(int32_t device) {
  return abi::guarded("synchronize", [&] { card_at(device).synchronize(); });
}

rush_error* rush_cuda_get_memory(int32_t device, rush_cuda_memory* memory) {
  return abi::guarded("memory_stats", [&] {
    rush_cuda_memory& slot = abi::given(memory, "memory");
    const cuda::MemoryUse use = card_at(device).memory.use();
    slot = {use.allocated, use.peak_allocated, use.reserved, use.peak_reserved};
  });
}

rush_error* rush_cuda_reset_peaks(int32_t device) {
  return abi::guarded("reset_peak_memory_stats", [&] { card_at(device).memory.reset_peaks(); });
}

rush_error* rush_cuda_empty_cache() {
  return abi::guarded("empty_cache", [&] {
    for (int index = 0; index <= INT8_MAX; ++index) {
      if (Card* card = Card::if_in_use(index)) card->memory.empty_cache();
    }
    cuda::empty_pinned_cache();
  });
}

rush_error* rush_cuda_get_stream(int32_t device, bool is_default, rush_cuda_stream** stream) {
  return abi::guarded("Stream", [&] {
    rush_cuda_stream*& slot = abi::given(stream, "stream");
    Card& card = card_at(device);
    slot = is_default ? &card.default_stream() : &card.next_stream();
    if (!is_default || device > 0) has_streams = true;
  });
}

void* rush_cuda_stream_handle(const rush_cuda_stream* stream) {
  return stream ? stream->handle : nullptr;
}

rush_error* rush_cuda_stream_query(rush_cuda_stream* stream, bool* is_idle) {
  return abi::guarded("query", [&] {
    bool& slot = abi::given(is_idle, "is_idle");
    const cuda::ContextGuard guard(abi::given(stream, "stream").card.context);
    slot = cuda::is_done(cuda::driver().cuStreamQuery(stream->handle));
  });
}

rush_error* rush_cuda_event_record(rush_cuda_stream* stream, bool keeps_time,
                                   rush_cuda_event** event) {
  return abi::guarded("record", [&] {
    rush_cuda_event*& slot = abi::given(event, "event");
    slot = new rush_cuda_event{cuda::Event(abi::given(stream, "stream"), keeps_time), keeps_time};
  });
}

void rush_cuda_event_release(rush_cuda_event* event) { delete event; }

rush_error* rush_cuda_event_query(const rush_cuda_event* event, bool* has_passed) {
  return abi::guarded("query", [&] {
    bool& slot = abi::given(has_passed, "has_passed");
    slot = abi::given(event, "event").point.has_passed();
  });
}

rush_error* rush_cuda_event_synchronize(const rush_cuda_event* event) {
  return abi::guarded("synchronize", [&] { abi::given(event, "event").point.wait(); });
}

rush_error* rush_cuda_event_hold_back(const rush_cuda_event* event, int32_t device,
                                      void* stream_handle) {
  return abi::guarded("wait_event", [&] {
    const cuda::Event& point = abi::given(event, "event").point;
    const cuda::ContextGuard guard(card_at(device).context);
    point.hold_back(static_cast<CUstream_st*>(stream_handle));
  });
}

rush_error* rush_cuda_event_elapsed(const rush_cuda_event* start, const rush_cuda_event* end,
                                    double* milliseconds) {
  return abi::guarded("elapsed_time", [&] {
    double& slot = abi::given(milliseconds, "milliseconds");
    if (!abi::given(start, "start").keeps_time || !abi::given(end, "end").keeps_time) {
      fail(RUSH_VALUE_ERROR, "both events must be made with timing enabled");
    }
    if (!start->point.has_passed() || !end->point.has_passed()) {
      fail(RUSH_RUNTIME_ERROR, "both events must have passed; synchronize first");
    }
    slot = start->point.milliseconds_until(end->point);
  });
}

rush_error* rush_cuda_record_stream(rush_tensor* tensor, rush_cuda_stream* stream) {
  return abi::guarded("record_stream", [&] {
    const Device device = abi::given(tensor, "tensor").device;
    if (!is_card(device)) fail(RUSH_RUNTIME_ERROR, "the tensor is not on a CUDA device");
    Card::of(device).memory.share_with(tensor->storage->data, abi::given(stream, "stream"));
  });
}

bool rush_cuda_is_pinned(const rush_tensor* tensor) { return tensor && cuda::is_pinned(*tensor); }
