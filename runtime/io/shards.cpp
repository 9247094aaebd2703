#include "io/shards.h"

#include <unordered_map>
#include <unordered_set>

#include "io/json.h"

namespace rush::io {
namespace {

// Symlinks are followed, since Hugging Face's cache stores each shard as one.
void check_shard_path(const std::string& path) {
  const std::string delimited = "/" + path + "/";
  const auto contains = [&](std::string_view part) { return delimited.find(part) != path.npos; };
  if (contains("//") || contains("/./") || contains("/../") || contains("\\") ||
      contains({"\0", 1})) {
    reject("the shard ", quote(path), " must be a relative path inside the index's directory");
  }
}

}  // namespace

// A safetensors file can start with the same characters, but has a zero in its header's length.
bool is_shard_index(const Input& input) {
  const std::string start = input.read(0, std::min<int64_t>(input.size(), 64));
  const size_t first = start.find_first_not_of(" \t\r\n");
  return first != start.npos && start[first] == '{' && start.find('\0') == start.npos;
}

Value load_shards(const Input& index, const LoadShard& load_shard) {
  if (index.size() > 100'000'000) reject("the shard index exceeds 100 MB");
  const Value document = parse_json(index.read(0, index.size()), "the shard index");
  const rush_value* weight_map = find_item(*document, "weight_map");
  if (!weight_map || weight_map->kind != RUSH_VALUE_DICT) {
    reject("the file is JSON, but not a shard index: it has no 'weight_map' object");
  }

  const Value result = new_value(RUSH_VALUE_DICT);
  std::vector<Value>& items = result->items = weight_map->items;
  std::unordered_map<std::string_view, size_t> name_indices;
  std::unordered_set<std::string_view> seen_paths;
  std::vector<std::string> paths;
  for (size_t i = 0; i < items.size(); i += 2) {
    const std::string &name = items[i]->bytes, &path = items[i + 1]->bytes;
    if (items[i + 1]->kind != RUSH_VALUE_STRING || !name_indices.emplace(name, i).second) {
      reject("'weight_map' must give one shard path for ", quote(name));
    }
    check_shard_path(path);
    if (seen_paths.insert(path).second) paths.push_back(path);
    items[i + 1] = Value();
  }

  for (const std::string& path : paths) {
    const Value shard = load_shard(path);
    if (shard->kind != RUSH_VALUE_DICT) reject("the shard ", quote(path), " is not a state dict");
    if (!result->attributes && shard->value_class == RUSH_CLASS_PLAIN)
      result->attributes = shard->attributes;
    for (size_t i = 0; i < shard->items.size(); i += 2) {
      const Value &name = shard->items[i], &tensor = shard->items[i + 1];
      if (name->kind != RUSH_VALUE_STRING)
        reject("the shard ", quote(path), " is not a state dict");
      const auto [found, is_unlisted] = name_indices.emplace(name->bytes, items.size());
      if (is_unlisted) {
        items.insert(items.end(), {name, tensor});
      } else if (found->second >= weight_map->items.size()) {
        reject("two shards hold ", quote(name->bytes), ", which 'weight_map' does not list");
      } else if (weight_map->items[found->second + 1]->bytes == path) {
        items[found->second + 1] = tensor;
      }
    }
  }
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i + 1]) continue;
    reject("the shard ", quote(weight_map->items[i + 1]->bytes), " has no tensor ",
           quote(items[i]->bytes));
  }
  return result;
}

}  // namespace rush::io
