#include "core/storage.h"

#include <cstdlib>
#include <cstring>

#include "core/copy.h"

namespace rush {

void Storage::grow(int64_t new_bytes) {
  if (new_bytes <= bytes) return;
  if (is_fixed) {
    fail(RUSH_RUNTIME_ERROR, "cannot resize a storage that is shared outside the library");
  }
  void* grown = backend(device).allocate(new_bytes);
  const auto bytes_at = [&](void* start) {
    return tensor_on(foreign_storage(start, bytes, device, nullptr, nullptr), DType::uint8, {bytes},
                     {1}, 0);
  };
  is_card(device) ? copy_elements(bytes_at(grown), bytes_at(data))
                  : void(std::memcpy(grown, data, bytes));
  free_elements(*this);
  owner = Owner::backend;
  data = static_cast<char*>(grown);
  bytes = new_bytes;
}

Ref<Storage> foreign_storage(void* data, int64_t bytes, Device device, void* user_data,
                             rush_destructor destroy) {
  void* memory = std::malloc(sizeof(Storage));
  if (!memory) throw std::bad_alloc();
  Storage* storage = new (memory) Storage;
  storage->owner = Storage::Owner::host;
  storage->is_fixed = true;
  storage->device = device;
  storage->data = static_cast<char*>(data);
  storage->bytes = bytes;
  storage->user_data = user_data;
  storage->destroy = destroy;
  return Ref<Storage>::adopt(storage);
}

void free_elements(Storage& storage) {
  if (storage.owner == Storage::Owner::backend) {
    backend(storage.device).free(storage.data, storage.bytes);
  } else if (storage.destroy) {
    storage.destroy(storage.user_data);
  }
}

void leave_allocation(Storage* storage) {
  if (storage->residents.load(std::memory_order_acquire) == 1 || --storage->residents == 0) {
    std::free(storage);
  }
}

}  // namespace rush
