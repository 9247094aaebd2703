// Zip archives whose entries are in one root directory, as PyTorch's are.
#pragma once

#include <unordered_map>

#include "io/input.h"
#include "io/output.h"

namespace rush::io {

inline constexpr std::string_view kZipMagic = "PK\3\4";

class ZipReader {
 public:
  explicit ZipReader(const Input& input);

  struct Entry {
    int64_t offset;  // Of its bytes.
    int64_t size;
    uint32_t crc;
    std::optional<int64_t> deflated_size;  // In the file, if the bytes are compressed.
  };

  // A name leaves out the root directory.
  bool has(const std::string& name) const { return listings_.contains(name); }
  // These throw if it is missing, encrypted or corrupt.
  Entry locate(const std::string& name) const;
  std::string read(const std::string& name) const;

 private:
  struct Listing {
    uint64_t header_offset;
    uint64_t size, stored_size;
    uint32_t crc;
    uint16_t method;
    bool is_encrypted;
  };

  const Input& input_;
  std::unordered_map<std::string, Listing> listings_;
};

// Entries are not compressed. Each one's bytes start at a multiple of 64, so that the file can be
// mapped.
class ZipWriter {
 public:
  void add(std::string_view name, std::string_view bytes);
  void add(std::string_view name, const Tensor& tensor);
  Output finish() &&;

 private:
  // Without `crc`, the entry is marked as followed by a data descriptor.
  void add_headers(std::string_view name, uint64_t size, std::optional<uint32_t> crc);

  struct DirectoryRecord {
    std::string bytes;
    std::optional<Output::CrcField> crc_field;
  };

  Output output_;
  std::vector<DirectoryRecord> directory_;
};

}  // namespace rush::io
