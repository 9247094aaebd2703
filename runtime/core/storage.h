// The memory behind one or more tensors.
#pragma once

#include <atomic>

#include "core/device.h"
#include "core/ref.h"

namespace rush {

struct Storage {
  enum class Owner : int8_t {
    block,    // The elements lie in the same allocation as this object.
    backend,  // They come from the device's allocator.
    host,     // They are the host's, and `destroy` gives them back.
  };

  // Keeps the bytes that there are. Throws if the storage is fixed.
  void grow(int64_t new_bytes);

  RefCount refs;
  // The allocation that holds this object may also hold the tensor that it was made for. It is
  // freed when both have died.
  std::atomic<int8_t> residents{1};
  Owner owner = Owner::block;
  std::atomic<bool> is_fixed{false};
  Device device;
  char* data = nullptr;
  int64_t bytes = 0;
  std::atomic<int64_t> version{0};        // Counts writes. See rush_tensor::own_version.
  std::atomic<int64_t> hidden_writes{0};  // Those that `version` leaves out, for caches to see.
  void* user_data = nullptr;
  rush_destructor destroy = nullptr;
};

Ref<Storage> foreign_storage(void* data, int64_t bytes, Device device, void* user_data,
                             rush_destructor destroy);

void free_elements(Storage& storage);
void leave_allocation(Storage* storage);

inline void retain(Storage* storage) { storage->refs.add(); }
inline void release(Storage* storage) {
  if (!storage->refs.drop()) return;
  if (storage->owner != Storage::Owner::block) free_elements(*storage);
  leave_allocation(storage);
}

}  // namespace rush
