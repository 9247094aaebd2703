#include "io/storages.h"

#include "core/context.h"
#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/parallel.h"
#include "io/crc32.h"
#include "io/inflate.h"

namespace rush::io {
namespace {

// A thread's share is a huge page, which it reads in steps that stay in its cache for the CRC.
constexpr int64_t kShareBytes = 2 << 20;
constexpr int64_t kStepBytes = 256 << 10;

struct Share {
  const Storages::Entry* entry;
  int64_t begin, end;
  uint32_t crc = 0;
};

void read_share(const Input& input, Share& share) {
  const Storages::Entry& entry = *share.entry;
  if (entry.deflated_size) {
    inflate_entry(input, entry.name, entry.offset, *entry.deflated_size, entry.storage->data,
                  entry.size);
    if (entry.crc != 0) share.crc = crc32(0, entry.storage->data, entry.size);
    return;
  }
  for (int64_t at = share.begin; at < share.end; at += kStepBytes) {
    const int64_t size = std::min(kStepBytes, share.end - at);
    input.read(entry.offset + at, entry.storage->data + at, size);
    if (entry.crc != 0) share.crc = crc32(share.crc, entry.storage->data + at, size);
  }
}

// Kernels rely on a bool being 0 or 1. Bytes that already are stay unwritten, in case of a mapping.
void normalise_bools(const Storages::Entry& entry) {
  int64_t begin = entry.size, end = 0;
  for (const Tensor& user : entry.users) {
    if (user->dtype != DType::bool_ || user->numel == 0) continue;
    begin = std::min(begin, user->offset);
    end = std::max(end, user->offset + checked_span(user->sizes, user->strides));
  }
  char* const data = entry.storage->data;
  uint64_t bits = 0;
  int64_t at = begin;
  for (; at + 8 <= end; at += 8) bits |= read_number<uint64_t>(data + at);
  for (at = bits & ~0x0101010101010101 ? begin : at; at < end; ++at) {
    if (data[at] & ~1) data[at] = 1;
  }
}

Ref<Storage> part_of(const Ref<Storage>& whole, int64_t offset, int64_t size) {
  Ref<Storage> part = foreign_storage(whole->data + offset, size, {}, whole.get(),
                                      [](void* owner) { release(static_cast<Storage*>(owner)); });
  retain(whole.get());
  return part;
}

}  // namespace

Storages::Storages(const Input& input, const rush_load_options& options)
    : input_(input), options_(options) {
  Context().enter();  // A load uses the default stream.
  if (options.map_location) device_ = available_device(parse_device(options.map_location));
}

Storages Storages::for_dry_run(const Input& input) {
  Storages storages(input, {});
  storages.is_dry_run_ = true;
  return storages;
}

Storages::Entry* Storages::find(const std::string& name) {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Storages::Entry& Storages::declare(StoredBytes stored) {
  if (Entry* known = find(stored.name)) {
    if (known->size != stored.size) reject("the storage ", quote(stored.name), " has two sizes");
    return *known;
  }
  // This bounds the memory that a file can ask for by its own size.
  const int64_t stored_size = stored.deflated_size.value_or(stored.size);
  if (!is_dry_run_ && stored_size > input_.size() - total_stored_size_) {
    reject("the file is cut short or damaged: it has ", input_.size(),
           " bytes, too few for the storage ", quote(stored.name), " of ", stored.size);
  }
  total_stored_size_ += stored_size;
  total_size_ += stored.size;
  if (stored.deflated_size) check_inflated_size(input_, stored.name, total_size_);
  Entry& entry = entries_.emplace_back();
  static_cast<StoredBytes&>(entry) = std::move(stored);
  if (!is_dry_run_ && !options_.relocate) device_for(entry);  // Fails before anything is read.
  entry.is_mapped = input_.mapping() && !entry.deflated_size && entry.offset >= 0 &&
                    entry.offset % item_size(entry.dtype) == 0;
  if (entry.is_mapped) input_.check_range(entry.offset, entry.size);
  entry.storage = is_dry_run_       ? foreign_storage(nullptr, entry.size, {}, nullptr, nullptr)
                  : entry.is_mapped ? part_of(input_.mapping(), entry.offset, entry.size)
                                    : empty({entry.size}, DType::uint8)->storage;
  return *(by_name_[entry.name] = by_storage_[entry.storage.get()] = &entry);
}

Tensor Storages::tensor(const Ref<Storage>& storage, DType dtype, const Ints& sizes,
                        const Ints& strides, int64_t offset) {
  Entry& entry = *by_storage_.at(storage.get());
  try {
    return entry.users.emplace_back(tensor_on(storage, dtype, sizes, strides, offset));
  } catch (const Error& error) {
    reject("a tensor on the storage ", quote(entry.name), " is damaged: ", error.what());
  }
}

Device Storages::device_for(const Entry& entry) const {
  if (device_) return *device_;
  try {
    return available_device(parse_device(entry.location));
  } catch (const Error&) {
    reject("a tensor was saved from the device ", quote(entry.location),
           ", which is not available; load it with map_location='cpu'");
  }
}

void Storages::read_all() {
  std::vector<Share> shares;
  for (const Entry& entry : entries_) {
    if (entry.offset < 0) reject("the file has no bytes for the storage ", quote(entry.name));
    const int64_t share_size = entry.deflated_size ? entry.size : kShareBytes;
    for (int64_t at = 0; !entry.is_mapped && at < entry.size; at += share_size) {
      shares.push_back({&entry, at, std::min(at + share_size, entry.size)});
    }
  }
  const int64_t count = std::ssize(shares);
  const bool is_parallel = input_.threads() == Input::Threads::many && total_size_ > kStepBytes;
  parallel_for(count, is_parallel ? 1 : count, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) read_share(input_, shares[i]);
  });
  uint32_t crc = 0;
  for (const Share& share : shares) {
    crc = join_crc32(share.begin == 0 ? 0 : crc, share.crc, share.end - share.begin);
    if (share.end == share.entry->size && crc != share.entry->crc) {
      reject("the file is damaged: the storage ", quote(share.entry->name), " fails its CRC check");
    }
  }
}

void Storages::relocate(Entry& entry) const {
  Tensor moved;
  if (options_.relocate) {
    rush_tensor* replacement = nullptr;
    rush_error* error = options_.relocate(options_.user_data, bytes_of(entry.storage).get(),
                                          entry.location.c_str(), &replacement);
    moved = Tensor::adopt(replacement);
    if (error) throw CallbackError{error};
  }
  if (!moved) {
    const Device device = device_for(entry);
    if (device == entry.storage->device) return;
    moved = empty({entry.size}, DType::uint8, device);
    copy_elements(moved, bytes_of(entry.storage));
  }
  if (moved->storage->bytes != entry.size) {
    fail(RUSH_VALUE_ERROR, "map_location gave ", moved->storage->bytes, " bytes for a storage of ",
         entry.size);
  }
  entry.storage = moved->storage;
  for (const Tensor& user : entry.users) {
    user->storage = moved->storage;
    user->device = moved->device;
  }
}

void Storages::fill() {
  read_all();
  for (Entry& entry : entries_) {
    normalise_bools(entry);
    relocate(entry);
  }
}

}  // namespace rush::io
