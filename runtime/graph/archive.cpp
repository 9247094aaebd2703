// See torch/export/pt2_archive/_package.py.
#include "graph/archive.h"

#include <map>

#include "autograd/history.h"
#include "core/copy.h"
#include "io/crc32.h"
#include "io/storages.h"
#include "io/zip.h"

namespace rush::graph {
namespace {

using io::quote, io::reject;

constexpr const char *kProgram = "models/model.json", *kSamples = "data/sample_inputs/model.pt";

struct Folder {
  std::string path, config, stem;
  bool is_constant;
};
const Folder kFolders[] = {{"data/weights/", "model_weights_config.json", "weight_", false},
                           {"data/constants/", "model_constants_config.json", "tensor_", true}};

void check_kind(const io::ZipReader& zip) {
  if (zip.has("constants.pkl")) {
    reject(
        "this is a TorchScript archive. Convert it in PyTorch:\n"
        "  from torch._export.converter import TS2EPConverter\n"
        "  from torch.jit._serialization import load\n"
        "  program = TS2EPConverter(load(\"model.pt\"), example_inputs).convert()\n"
        "  torch.export.save(program, \"model.pt2\")");
  }
  if (zip.has("data.pkl")) reject("this is a checkpoint from torch.save, which holds no graph");
  if (!zip.has(kProgram)) reject("the zip file has no ", kProgram, ", as torch.export.save writes");
  if (!zip.has(kFolders[0].path + kFolders[0].config)) {
    reject("the weights are in an older layout; load the file in PyTorch 2.16 and save it again");
  }
  if (zip.has("byteorder") && zip.read("byteorder") != "little") {
    reject("the file is not from a little-endian machine");
  }
}

// A later minor version only adds to the schema. The readers reject each addition that a file uses.
void check_version(const Field& version) {
  const int64_t major = version["major"].integer();
  if (major == kMajorVersion) return;
  reject("the file has schema ", major, ".", version["minor"].integer(), ", which is ",
         major > kMajorVersion ? "newer" : "older", " than the major version ", kMajorVersion,
         " that Rushlight reads; export the model with PyTorch 2.16");
}

Ints sizes_in(const Field& list) {
  Ints sizes;
  for (const Field& size : list.items()) sizes.push_back(size["as_int"].integer());
  return sizes;
}

Tensor declare(const io::ZipReader& zip, io::Storages& storages, const std::string& path,
               const Field& meta) {
  const io::ZipReader::Entry place = zip.locate(path);
  const DType dtype = meta["dtype"].dtype();
  const Ints sizes = sizes_in(meta["sizes"]), strides = sizes_in(meta["strides"]);
  if (sizes.size() != strides.size()) meta.fail("a tensor's shape");
  const bool is_new = !storages.find(path);
  const auto& entry = storages.declare({path, describe(meta["device"].device()), dtype, place.size,
                                        place.offset, place.crc, place.deflated_size});
  if (is_new && entry.is_mapped && entry.crc != 0 &&
      io::parallel_crc32(entry.storage->data, entry.size) != entry.crc) {
    reject("the file is damaged: ", quote(path), " fails its CRC check");
  }
  return storages.tensor(entry.storage, dtype, sizes, strides,
                         meta["storage_offset"]["as_int"].integer());
}

}  // namespace

Archive read_archive(const io::Input& input, std::optional<Device> device) {
  if (input.size() < 4 || input.read(0, 4) != io::kZipMagic) {
    reject("the file is not a zip archive, as torch.export.save writes");
  }
  const io::ZipReader zip(input);
  check_kind(zip);
  Archive archive{parse_json(zip.read(kProgram), kProgram), {}, ""};
  check_version(Field(archive.program, kProgram)["schema_version"]);
  if (zip.has(kSamples)) archive.sample_inputs = zip.read(kSamples);

  const std::string location = device ? describe(*device) : "";
  rush_load_options options{};
  if (device) options.map_location = location.c_str();
  io::Storages storages(input, options);
  std::map<std::string, Tensor> tied;
  for (const Folder& folder : kFolders) {
    const Value config = parse_json(zip.read(folder.path + folder.config), folder.config);
    for (const Field& entry : Field(config, folder.config)["config"].items()) {
      if (entry["use_pickle"].flag()) {
        reject(quote(entry.name()), " is a pickled object, which could run code when loaded");
      }
      const std::string path = folder.path + std::string(entry["path_name"].text());
      const Field meta = entry["tensor_meta"];
      const bool is_parameter = entry["is_param"].flag() && !folder.is_constant;
      Tensor& tensor = tied[path + write_json(*meta.value())];
      if (!tensor) tensor = declare(zip, storages, path, meta);
      if (is_parameter && meta["requires_grad"].flag()) set_requires_grad(tensor, true);
      const auto kind = folder.is_constant ? NamedTensor::kConstant
                        : is_parameter     ? NamedTensor::kParameter
                                           : NamedTensor::kBuffer;
      archive.state.push_back({std::string(entry.name()), kind, tensor});
    }
  }
  storages.fill();
  // A private mapping is shared with nobody.
  for (const NamedTensor& each : archive.state) each.tensor->storage->is_fixed = false;
  return archive;
}

io::Output write_archive(const Archive& archive) {
  io::ZipWriter zip;
  for (const Folder& folder : kFolders) {
    const Value config = new_value(RUSH_VALUE_DICT);
    std::map<std::pair<const Storage*, DType>, std::string> paths;
    for (const auto& [name, kind, given] : archive.state) {
      if ((kind == NamedTensor::kConstant) != folder.is_constant) continue;
      const Tensor tensor = resolved(given);
      std::string& path = paths[{tensor->storage.get(), tensor->dtype}];
      if (path.empty()) {
        path = folder.stem + std::to_string(paths.size() - 1);
        zip.add(folder.path + path, io::bytes_of(tensor->storage));
      }
      config->items.push_back(to_value(std::string_view(name)));
      config->items.push_back(dict_of({{"path_name", to_value(std::string_view(path))},
                                       {"is_param", to_value(kind == NamedTensor::kParameter)},
                                       {"use_pickle", to_value(false)},
                                       {"tensor_meta", tensor_record(tensor)}}));
    }
    zip.add(folder.path + folder.config, write_json(*dict_of({{"config", config}})));
  }
  zip.add(kProgram, write_json(*archive.program));
  zip.add(kSamples, archive.sample_inputs);
  zip.add("archive_format", "pt2");
  zip.add("archive_version", "0");
  zip.add(".data/version", "6\n");
  zip.add("byteorder", "little");
  return std::move(zip).finish();
}

}  // namespace rush::graph
