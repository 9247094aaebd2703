// Safetensors: the length of a JSON header, that header, and the tensors' bytes with no gaps.
#include <algorithm>
#include <map>

#include "core/geometry.h"
#include "io/formats.h"
#include "io/json.h"
#include "io/objects.h"

namespace rush::io {
namespace {

constexpr uint64_t kLongestHeader = 100'000'000;  // The reference reader's limit.
constexpr const char* kMetadata = "__metadata__";

struct Described {
  std::string name;
  DType dtype;
  Ints sizes;
  int64_t begin, end;
};

Ints counts_in(const rush_value& entry, const char* field) {
  const rush_value* list = find_item(entry, field);
  const auto is_count = [](const Value& item) {
    return item->kind == RUSH_VALUE_INT && uint64_t(item->scalar.to_int()) < INT64_MAX;
  };
  if (!list || list->kind != RUSH_VALUE_LIST || list->items.size() > RUSH_MAX_RANK ||
      !std::ranges::all_of(list->items, is_count)) {
    reject("its '", field, "' is missing or not valid");
  }
  Ints counts;
  for (const Value& item : list->items) counts.push_back(item->scalar.to_int());
  return counts;
}

DType dtype_in(const rush_value& entry) {
  const rush_value* field = find_item(entry, "dtype");
  if (!field || field->bytes.empty()) reject("it has no dtype");
  const auto found = std::ranges::find(kDTypeNames, field->bytes, &DTypeNames::safetensors);
  if (found == std::end(kDTypeNames)) {
    reject("its dtype ", quote(field->bytes), " is not supported");
  }
  return found->dtype;
}

Described read_entry(const std::string& name, const rush_value& entry) {
  try {
    const DType dtype = dtype_in(entry);
    const Ints sizes = counts_in(entry, "shape"), range = counts_in(entry, "data_offsets");
    if (range.size() != 2 || range[1] - range[0] != checked_bytes(checked_numel(sizes), dtype)) {
      reject("its offsets ", range, " do not fit its shape ", sizes);
    }
    return {name, dtype, sizes, range[0], range[1]};
  } catch (const Error& error) {
    reject("the tensor ", quote(name), " cannot be loaded: ", error.what());
  }
}

Value read_metadata(const Value& metadata) {
  if (metadata->kind == RUSH_VALUE_NONE) return {};
  const auto is_text = [](const Value& item) { return item->kind == RUSH_VALUE_STRING; };
  if (metadata->kind != RUSH_VALUE_DICT || !std::ranges::all_of(metadata->items, is_text)) {
    reject("the safetensors metadata must map strings to strings");
  }
  return metadata->items.empty() ? Value() : metadata;
}

// The items of a dict from strings to values of one kind.
auto entries_of(const rush_value& dict, rush_value_kind kind, const char* what) {
  const auto refuse = [&](const std::string& cause) {
    fail(RUSH_TYPE_ERROR, "safetensors needs ", what, " as a dict from str to ",
         value_kind_name(kind), ", but ", cause);
  };
  if (dict.kind != RUSH_VALUE_DICT) refuse("got a " + describe(value_kind_name(dict.kind)));
  std::vector<std::pair<std::string, const rush_value*>> entries;
  for (size_t i = 0; i < dict.items.size(); i += 2) {
    const rush_value &key = *dict.items[i], &item = *dict.items[i + 1];
    if (key.kind != RUSH_VALUE_STRING)
      refuse("a key has the type " + describe(value_kind_name(key.kind)));
    if (item.kind != kind) {
      const ObjectClass* object_class = find_object_class(item);
      refuse(quote(key.bytes) + " has the type " +
             describe(object_class ? object_class->name : value_kind_name(item.kind)));
    }
    entries.emplace_back(key.bytes, &item);
  }
  return entries;
}

std::string json_text(std::string_view text) {
  const std::string quoted = write_json(*to_value(text));
  if (parse_json(quoted, "")->bytes != text) {
    fail(RUSH_VALUE_ERROR, "safetensors needs its names and metadata in valid UTF-8");
  }
  return quoted;
}

std::string json_object(const std::map<std::string, std::string>& members) {
  std::string text;
  for (const auto& [key, json] : members)
    text += (text.empty() ? "" : ",") + json_text(key) + ":" + json;
  return "{" + text + "}";
}

std::string json_counts(const Ints& counts) {
  std::string text = describe(counts);
  std::erase(text, ' ');
  return text;
}

std::string header_bytes(std::string text) {
  std::string bytes;
  text.append(-text.size() % sizeof(uint64_t), ' ');
  if (text.size() > kLongestHeader) fail(RUSH_VALUE_ERROR, "the safetensors header exceeds 100 MB");
  append_number<uint64_t>(bytes, text.size());
  return bytes + text;
}

}  // namespace

Loaded read_safetensors(const Input& input, Storages& storages) {
  const auto length = read_number<uint64_t>(input.read(0, sizeof(uint64_t)).data());
  if (length > kLongestHeader) reject("the file is not safetensors, or its header exceeds 100 MB");
  const Value header = parse_json(input.read(sizeof length, length), "the safetensors header");
  if (header->kind != RUSH_VALUE_DICT) reject("the safetensors header is not a JSON object");
  const int64_t start = sizeof length + length;

  Value dict = new_value(RUSH_VALUE_DICT);
  std::vector<Described> tensors;
  for (size_t i = 0; i < header->items.size(); i += 2) {
    const std::string& name = header->items[i]->bytes;
    if (name == kMetadata) {
      dict->attributes = read_metadata(header->items[i + 1]);
    } else {
      tensors.push_back(read_entry(name, *header->items[i + 1]));
    }
  }
  std::ranges::stable_sort(tensors, {}, [](const auto& t) { return std::pair(t.begin, t.end); });
  int64_t covered = 0;
  for (const auto& [name, dtype, sizes, begin, end] : tensors) {
    if (begin != std::exchange(covered, end)) {
      reject("the file is damaged: the tensor ", quote(name), " does not start where another ends");
    }
    if (storages.find(name)) reject("the file is damaged: it has two tensors named ", quote(name));
    input.check_range(start + begin, end - begin);
    const auto& entry = storages.declare({name, "cpu", dtype, end - begin, start + begin});
    dict->items.push_back(to_value(std::string_view(name)));
    dict->items.push_back(
        to_value(storages.tensor(entry.storage, dtype, sizes, row_major_strides(sizes), 0)));
  }
  if (start + covered != input.size()) reject("the file is damaged: bytes follow its last tensor");
  return {dict, input.size()};
}

Output write_safetensors(const rush_value& value) {
  std::map<std::string, std::string> header, metadata;
  auto tensors = entries_of(value, RUSH_VALUE_TENSOR, "the tensors");
  // With the widest first, each tensor is aligned.
  std::ranges::stable_sort(tensors, std::greater(), [](const auto& entry) {
    return item_size(entry.second->tensor->dtype);
  });
  int64_t end = 0;
  for (const auto& [name, item] : tensors) {
    const rush_tensor& tensor = *item->tensor;
    const std::string_view dtype = names_of(tensor.dtype).safetensors;
    if (dtype.empty())
      fail(RUSH_TYPE_ERROR, "safetensors has no ", tensor.dtype, ", for ", quote(name));
    if (name == kMetadata || header.contains(name)) {
      fail(RUSH_VALUE_ERROR, "the name ", quote(name), " is reserved or used twice");
    }
    const int64_t begin = std::exchange(end, end + checked_bytes(tensor.numel, tensor.dtype));
    header[name] = json_object({{"dtype", json_text(dtype)},
                                {"shape", json_counts(tensor.sizes)},
                                {"data_offsets", json_counts({begin, end})}});
  }
  // An OrderedDict's attributes are Python's, such as a state dict's `_metadata`.
  if (value.attributes && value.value_class == RUSH_CLASS_PLAIN) {
    for (const auto& [key, item] :
         entries_of(*value.attributes, RUSH_VALUE_STRING, "the metadata")) {
      metadata[key] = json_text(item->bytes);
    }
  }
  if (!metadata.empty()) header[kMetadata] = json_object(metadata);
  Output output;
  output.append(header_bytes(json_object(header)));
  for (const auto& entry : tensors) output.append(entry.second->tensor);
  return output;
}

}  // namespace rush::io
