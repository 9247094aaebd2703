// The two formats of torch.save. See `_save` and `_legacy_save` in torch/serialization.py.
#include "io/formats.h"
#include "io/pickle.h"
#include "io/zip.h"

namespace rush::io {
namespace {

constexpr std::string_view kLegacyMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr int64_t kLegacyVersion = 1001;

Value dict_of(std::initializer_list<std::pair<std::string_view, Value>> entries) {
  Value dict = new_value(RUSH_VALUE_DICT);
  for (const auto& [key, item] : entries)
    dict->items.insert(dict->items.end(), {to_value(key), item});
  return dict;
}

}  // namespace

Loaded read_torch(const Input& input, Storages& storages) {
  const ZipReader zip(input);
  if (!zip.has("data.pkl")) reject("the zip archive is not a checkpoint: it has no data.pkl");
  if (zip.has("byteorder") && zip.read("byteorder") != "little") {
    reject("the file is not from a little-endian machine");
  }
  const std::string pickled = zip.read("data.pkl");
  const auto read = [&](int64_t offset, char* data, int64_t size) {
    pickled.copy(data, size, offset);
  };
  const auto locate = [&](StoredBytes& stored) {
    const ZipReader::Entry entry = zip.locate("data/" + stored.name);
    if (entry.size != stored.size) {
      reject("the file is damaged: the storage ", quote(stored.name), " should have ", stored.size,
             " bytes, but has ", entry.size);
    }
    stored.offset = entry.offset;
    stored.crc = entry.crc;
    stored.deflated_size = entry.deflated_size;
  };
  int64_t position = 0;
  Value value =
      unpickle(Input(std::ssize(pickled), read, Input::Threads::one), position, storages, locate);
  const bool is_one_tensor =
      value->value_class == RUSH_CLASS_MODULE && value->items.size() == 2 && find_item(*value, "0");
  return {is_one_tensor ? value->items[1] : value, input.size()};
}

Output write_torch(const rush_value& value) {
  const Pickle pickled = pickle(value, RUSH_FORMAT_TORCH);
  // With no ".format_version", PyTorch reads each entry's offset rather than predicting it.
  ZipWriter zip;
  zip.add("data.pkl", pickled.bytes);
  zip.add("byteorder", "little");
  for (size_t key = 0; key < pickled.records.size(); ++key) {
    zip.add("data/" + describe(key), bytes_of(pickled.records[key].storage));
  }
  zip.add("version", "3\n");
  return std::move(zip).finish();
}

// Five pickles: a magic number, a version, facts of the machine, the value, and the storages' keys.
// Then for each key, a count and that many elements.
Loaded read_torch_legacy(const Input& input, Storages& storages) {
  int64_t position = 0;
  const auto next = [&] { return unpickle(input, position, storages, nullptr); };
  if (next()->bytes != kLegacyMagic)
    reject("the file is a pickle, but torch.save did not write it");
  if (next()->scalar != Scalar(kLegacyVersion)) reject("the file has an unknown legacy version");
  next();
  const Value value = next(), keys = next();
  if (keys->kind != RUSH_VALUE_LIST) reject("the file is damaged: it has no list of storages");
  for (const Value& key : keys->items) {
    Storages::Entry* entry = storages.find(key->bytes);
    const auto count = read_number<int64_t>(input.read(position, sizeof(int64_t)).data());
    if (!entry || count != entry->size / item_size(entry->dtype)) {
      reject("the file is damaged: the storage ", quote(key->bytes), " differs from its record");
    }
    entry->offset = position + sizeof count;
    input.check_range(entry->offset, entry->size);
    position = entry->offset + entry->size;
  }
  return {value, position};
}

Output write_torch_legacy(const rush_value& value) {
  const Pickle pickled = pickle(value, RUSH_FORMAT_TORCH_LEGACY);
  const Value magic = new_value(RUSH_VALUE_BYTES), keys = new_value(RUSH_VALUE_LIST);
  magic->value_class = RUSH_CLASS_BIG_INT;
  magic->bytes = kLegacyMagic;
  const auto number = [](int64_t integer) { return to_value(integer); };
  const Value machine = dict_of(
      {{"protocol_version", number(kLegacyVersion)},
       {"little_endian", to_value(true)},
       {"type_sizes", dict_of({{"short", number(2)}, {"int", number(4)}, {"long", number(4)}})}});
  for (size_t key = 0; key < pickled.records.size(); ++key) {
    keys->items.push_back(to_value(std::string_view(describe(key))));
  }

  Output output;
  for (const Value& part : {magic, number(kLegacyVersion), machine}) {
    output.append(pickle(*part, RUSH_FORMAT_TORCH_LEGACY).bytes);
  }
  output.append(pickled.bytes);
  output.append(pickle(*keys, RUSH_FORMAT_TORCH_LEGACY).bytes);
  for (const auto& [storage, dtype] : pickled.records) {
    std::string count;
    append_number<int64_t>(count, storage->bytes / item_size(dtype));
    output.append(count);
    output.append(bytes_of(storage));
  }
  return output;
}

}  // namespace rush::io
