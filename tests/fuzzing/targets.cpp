// libFuzzer's targets, of which RUSHLIGHT_FUZZ names one. Each but `zip` wraps its input in a sound
// file, so that no mutation is wasted on a checksum or a length.
#include <algorithm>
#include <filesystem>
#include <map>

#include "abi/boundary.h"
#include "abi/files.h"
#include "core/copy.h"
#include "graph/document.h"
#include "io/shards.h"
#include "io/zip.h"
#include "mutation.h"

using namespace rush;

namespace {

constexpr rush_device kCpu{RUSH_CPU, -1};

bool succeeds(rush_error* error) {
  rush_error_release(error);
  return !error;
}

std::string bytes_in(io::ZipWriter zip) {
  std::string bytes;
  std::move(zip).finish().write_to([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

bool is_small(const rush_value& value) {
  int64_t places = 1;
  for (int64_t size : value.tensor ? value.tensor->sizes : Ints()) places *= size + !size;
  return places < 100'000 &&
         std::ranges::all_of(value.items, [](const Value& item) { return is_small(*item); });
}

// `budget` ends the walk through a value that shares its items many times over.
void read_tensors(const rush_value& value, int& budget) {
  if (value.tensor && is_small(value))
    copy_elements(empty(value.tensor->sizes, DType::bool_), value.tensor);
  for (size_t i = 0; i < value.items.size() && --budget > 0; ++i)
    read_tensors(*value.items[i], budget);
}

Value load(std::string_view file, bool only_safetensors = false) {
  const rush_load_options options{"cpu", nullptr, nullptr, false, only_safetensors};
  rush_value* loaded = nullptr;
  succeeds(rush_load_bytes(file.data(), file.size(), &options, nullptr, &loaded));
  return Value::adopt(loaded);
}

// Whatever loads can be read, and saved as a file that loads too.
void try_checkpoint(std::string_view file, bool only_safetensors = false) {
  const Value value = load(file, only_safetensors);
  if (!value) return;
  int budget = 1000;
  read_tensors(*value, budget);
  void* data;
  int64_t size;
  const auto format = only_safetensors ? RUSH_FORMAT_SAFETENSORS : RUSH_FORMAT_TORCH;
  if (budget <= 0 || !succeeds(rush_save_bytes(value.get(), format, &data, &size))) return;
  if (!load({static_cast<char*>(data), static_cast<size_t>(size)})) __builtin_trap();
  rush_free(data);
}

// A sound graph can ask for any amount of work, which is no fault of the reader's.
rush_error* refuse_long_work(void*, const rush_op*, const rush_value* arguments) {
  return is_small(*arguments) ? nullptr : rush_error_new(RUSH_RUNTIME_ERROR, "", nullptr, nullptr);
}

bool runs(rush_model* model, const rush_context& context) {
  const Tensor x = empty({2, 4, 4}, DType::float32);
  for (int i = 0; i < x->numel; ++i) x->data<float>()[i] = i % 5 - 1.5f;
  rush_value* result;
  const Value inputs = graph::list_of({to_value(x)});
  if (!succeeds(rush_model_run(&context, model, inputs.get(), nullptr, &result))) return false;
  int budget = 1000;
  read_tensors(*Value::adopt(result), budget);
  return true;
}

void try_model(std::string_view file) {
  rush_model* model;
  if (!succeeds(rush_model_load_bytes(file.data(), file.size(), kCpu, &model))) return;
  if (char* text; succeeds(rush_model_describe(model, &text))) rush_free(text);
  const rush_observer observer{refuse_long_work, nullptr, nullptr};
  if (runs(model, {false, false, nullptr, nullptr, &observer})) {
    runs(model, {true, false, nullptr, nullptr, nullptr});
  }
  // These cost as much as a load each, so inputs take turns.
  switch (file.size() % 8) {
    case 0:
      succeeds(rush_model_set_training(model, true));
      break;
    case 1:
      succeeds(rush_model_to(model, kCpu, RUSH_FLOAT64));
      break;
    case 2:
      void* data;
      if (int64_t size; succeeds(rush_model_save_bytes(model, &data, &size))) rush_free(data);
  }
  rush_model_release(model);
}

void fuzz_zip(std::string_view input) {
  try_checkpoint(input);
  try_model(input);
}

// As a file of the legacy format, and as the pickle in a zip.
void fuzz_pickle(std::string_view input) {
  try_checkpoint(input);
  io::ZipWriter zip;
  zip.add("data.pkl", input);
  for (const char* name : {"data/0", "data/1"}) zip.add(name, std::string(48, '\1'));
  try_checkpoint(bytes_in(std::move(zip)));
}

// The header, a null, and the tensors' bytes.
void fuzz_safetensors(std::string_view input) {
  const size_t length = std::min(input.find('\0'), input.size());
  std::string file;
  io::append_number<uint64_t>(file, length);
  file.append(input.substr(0, length)).append(input.substr(std::min(length + 1, input.size())));
  try_checkpoint(file, true);
}

// A shard index. No path that it names may leave its directory.
void fuzz_shards(std::string_view input) {
  const auto load_shard = [](const std::string& path) {
    const std::string resolved = (std::filesystem::path("/model") / path).lexically_normal();
    if (!resolved.starts_with("/model/")) __builtin_trap();
    return graph::dict_of({{"a", to_value(true)}, {"b", to_value(false)}});
  };
  succeeds(abi::guarded(
      "", [&] { io::load_shards(abi::input_in(input.data(), input.size()), load_shard); }));
}

// A JSON object of the archive's documents, by their paths.
void fuzz_graph(std::string_view input) {
  io::ZipWriter zip;
  const bool is_json = succeeds(abi::guarded("", [&] {
    const Value documents = graph::parse_json(input, "");
    for (const graph::Field& each : graph::Field(documents, "").items()) {
      zip.add(each.name().substr(0, 99), graph::write_json(*each.value()));
    }
  }));
  if (!is_json) return;
  static const std::string kSmall(1024, '\0'), kLarge(16384, '\0');
  for (const std::string stem : {"data/weights/weight_", "data/constants/tensor_"}) {
    for (int i = 0; i < 8; ++i) zip.add(stem + std::to_string(i), i ? kSmall : kLarge);
  }
  try_model(bytes_in(std::move(zip)));
}

const std::string_view target_name = std::getenv("RUSHLIGHT_FUZZ") ?: "";
const std::map<std::string_view, void (*)(std::string_view)> kTargets = {
    {"zip", fuzz_zip},
    {"pickle", fuzz_pickle},
    {"safetensors", fuzz_safetensors},
    {"shards", fuzz_shards},
    {"graph", fuzz_graph}};

}  // namespace

extern "C" RUSH_API int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  kTargets.at(target_name)({data, size});
  return 0;
}

extern "C" RUSH_API size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t room,
                                                   unsigned seed) {
  const bool follows_structure = target_name == "graph" && seed % 16 != 0;
  return follows_structure ? mutate_json(data, size, room, seed)
                           : LLVMFuzzerMutate(data, size, room);
}
