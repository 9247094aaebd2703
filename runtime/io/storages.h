// The storages of a checkpoint being loaded. They are all declared first, and then read together.
#pragma once

#include <deque>
#include <unordered_map>

#include "io/input.h"

namespace rush::io {

struct StoredBytes {
  std::string name;
  std::string location = "cpu";  // The device that it was saved from.
  DType dtype = DType::uint8;
  int64_t size = 0;
  int64_t offset = -1;  // In the file. It may be set after the storage is declared.
  uint32_t crc = 0;     // 0 is not checked: PyTorch writes that when told to skip the CRC.
  std::optional<int64_t> deflated_size = {};  // In the file, if the bytes are compressed.
};

class Storages {
 public:
  Storages(const Input& input, const rush_load_options& options);
  // Allocates nothing and cannot be filled: for checking that a pickle can be read.
  static Storages for_dry_run(const Input& input);

  struct Entry : StoredBytes {
    Ref<Storage> storage;
    bool is_mapped = false;
    std::vector<Tensor> users;
  };

  // A name that is declared again gives the same entry.
  Entry& declare(StoredBytes stored);
  // Null if it was not declared.
  Entry* find(const std::string& name);
  // A tensor on a declared storage.
  Tensor tensor(const Ref<Storage>& storage, DType dtype, const Ints& sizes, const Ints& strides,
                int64_t offset);

  int64_t get_file_size() const { return input_.size(); }

  // Reads every storage, checks it, and moves it to its device.
  void fill();

 private:
  Device device_for(const Entry& entry) const;
  void read_all();
  void relocate(Entry& entry) const;

  const Input& input_;
  rush_load_options options_;
  std::optional<Device> device_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, Entry*> by_name_;
  std::unordered_map<const Storage*, Entry*> by_storage_;
  int64_t total_size_ = 0, total_stored_size_ = 0;
  bool is_dry_run_ = false;
};

}  // namespace rush::io
