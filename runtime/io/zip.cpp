// The records are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#include "io/zip.h"

#include <cstddef>

#include "io/crc32.h"
#include "io/inflate.h"

namespace rush::io {
namespace {

// A field with all its bits set has its value in a zip64 record.
constexpr uint16_t kEscape16 = 0xffff;
constexpr uint32_t kEscape32 = 0xffffffff;
constexpr uint16_t kZip64Version = 45;
constexpr uint16_t kZip64Field = 1;
constexpr uint16_t kPaddingField = 0x4246;  // "FB", as in PyTorch.
constexpr uint16_t kEncryptedFlag = 1, kDataDescriptorFlag = 8;
constexpr uint16_t kStoredMethod = 0, kDeflatedMethod = 8;
constexpr uint64_t kMaxDeflateRatio = 1032;  // Two bits can repeat 258 bytes.
constexpr int64_t kAlignment = 64;
constexpr std::string_view kRootDirectory = "archive/";

#pragma pack(push, 1)

struct Description {
  uint16_t version_needed = kZip64Version;
  uint16_t flags = 0;
  uint16_t method = 0;
  uint16_t time = 0;
  uint16_t date = 0x21;  // 1 January 1980: the same value always gives the same file.
  uint32_t crc = 0;
  uint32_t stored_size = 0;
  uint32_t size = 0;
  uint16_t name_size = 0;
  uint16_t extra_size = 0;
};

struct LocalHeader {
  uint32_t signature = 0x04034b50;
  Description entry;
};

struct DirectoryHeader {
  uint32_t signature = 0x02014b50;
  uint16_t version_made_by = kZip64Version;
  Description entry;
  uint16_t comment_size = 0;
  uint16_t disk = 0;
  uint16_t internal_attributes = 0;
  uint32_t external_attributes = 0;
  uint32_t header_offset = 0;
};

struct FieldHeader {
  uint16_t id = 0;
  uint16_t size = 0;
};

struct End64 {
  uint32_t signature = 0x06064b50;
  uint64_t rest_size = 44;
  uint16_t version_made_by = kZip64Version;
  uint16_t version_needed = kZip64Version;
  uint32_t disk = 0;
  uint32_t directory_disk = 0;
  uint64_t count_on_disk = 0;
  uint64_t count = 0;
  uint64_t directory_size = 0;
  uint64_t directory_offset = 0;
};

struct End64Locator {
  uint32_t signature = 0x07064b50;
  uint32_t disk = 0;
  uint64_t offset = 0;
  uint32_t disk_count = 1;
};

struct End {
  uint32_t signature = 0x06054b50;
  uint16_t disk = 0;
  uint16_t directory_disk = 0;
  uint16_t count_on_disk = 0;
  uint16_t count = 0;
  uint32_t directory_size = 0;
  uint32_t directory_offset = 0;
  uint16_t comment_size = 0;
};

#pragma pack(pop)

std::string_view take(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) reject("the file is damaged: its zip directory is cut short");
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

template <class Record>
Record take(std::string_view& bytes) {
  return read_number<Record>(take(bytes, sizeof(Record)).data());
}

template <class Record>
std::optional<Record> record_at(const Input& input, uint64_t offset) {
  const auto record = read_number<Record>(input.read(offset, sizeof(Record)).data());
  return record.signature == Record{}.signature ? std::optional(record) : std::nullopt;
}

// A comment may follow the last record.
int64_t find_end(const Input& input) {
  for (const int64_t longest_comment : {0, int{kEscape16}}) {
    const int64_t start = std::max<int64_t>(0, input.size() - int{sizeof(End)} - longest_comment);
    const std::string tail = input.read(start, input.size() - start);
    if (tail.size() < sizeof(End)) break;
    const size_t at = tail.rfind("PK\5\6", tail.size() - sizeof(End));
    if (at != tail.npos) return start + at;
  }
  reject("the file is cut short or damaged: its zip directory is missing");
}

std::string read_directory(const Input& input) {
  const int64_t end_offset = find_end(input);
  if (end_offset >= int{sizeof(End64Locator)}) {
    if (const auto locator = record_at<End64Locator>(input, end_offset - sizeof(End64Locator))) {
      const auto end = record_at<End64>(input, locator->offset);
      if (!end) reject("the file is damaged: its zip64 directory is missing");
      return input.read(end->directory_offset, end->directory_size);
    }
  }
  const auto end = read_number<End>(input.read(end_offset, sizeof(End)).data());
  return input.read(end.directory_offset, end.directory_size);
}

std::string_view zip64_field(std::string_view extra) {
  while (extra.size() >= sizeof(FieldHeader)) {
    const auto header = take<FieldHeader>(extra);
    const std::string_view body = take(extra, header.size);
    if (header.id == kZip64Field) return body;
  }
  return {};
}

template <class Narrow>
Narrow narrowed(uint64_t value) {
  return static_cast<Narrow>(std::min<uint64_t>(value, static_cast<Narrow>(-1)));
}

std::string field(uint16_t id, const std::string& body) {
  std::string bytes;
  append_number<FieldHeader>(bytes, {id, static_cast<uint16_t>(body.size())});
  return bytes + body;
}

// For those of `values` that are too large for their own place.
std::string zip64_field_for(std::initializer_list<uint64_t> values) {
  std::string body;
  for (const uint64_t value : values) {
    if (value >= kEscape32) append_number<uint64_t>(body, value);
  }
  return body.empty() ? body : field(kZip64Field, body);
}

// An archive that was zipped again may list other files first, or have no root directory or a
// nested one. So a known entry marks the root; the first entry does if there is none.
std::string_view find_root_directory(const std::vector<std::string_view>& paths) {
  std::optional<std::string_view> root;
  for (const std::string_view path : paths) {
    const std::string_view directory = path.substr(0, path.rfind('/') + 1);
    const std::string_view name = path.substr(directory.size());
    if ((name == "data.pkl" || name == "archive_format") &&
        (!root || directory.size() < root->size())) {
      root = directory;
    }
  }
  return root || paths.empty() ? root.value_or("") : paths[0].substr(0, paths[0].find('/') + 1);
}

}  // namespace

ZipReader::ZipReader(const Input& input) : input_(input) {
  const std::string directory = read_directory(input);
  std::string_view rest = directory;
  std::vector<std::string_view> paths;
  std::vector<Listing> listings;
  while (!rest.empty()) {
    const auto header = take<DirectoryHeader>(rest);
    if (header.signature != DirectoryHeader{}.signature) {
      reject("the file is damaged: its zip directory is garbled");
    }
    const std::string_view name = take(rest, header.entry.name_size);
    std::string_view wide = zip64_field(take(rest, header.entry.extra_size));
    take(rest, header.comment_size);
    const auto widened = [&](uint32_t value) -> uint64_t {
      return value == kEscape32 ? take<uint64_t>(wide) : value;
    };
    const uint64_t size = widened(header.entry.size);
    const uint64_t stored_size = widened(header.entry.stored_size);
    paths.push_back(name);
    listings.push_back({widened(header.header_offset), size, stored_size, header.entry.crc,
                        header.entry.method, (header.entry.flags & kEncryptedFlag) != 0});
  }
  const std::string_view root = find_root_directory(paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    if (paths[i].starts_with(root)) listings_.emplace(paths[i].substr(root.size()), listings[i]);
  }
}

ZipReader::Entry ZipReader::locate(const std::string& name) const {
  const auto found = listings_.find(name);
  if (found == listings_.end()) reject("the zip archive has no entry ", quote(name));
  const Listing& listing = found->second;
  const bool is_deflated = listing.method == kDeflatedMethod;
  if (listing.is_encrypted) reject("the zip entry ", quote(name), " is encrypted");
  if (is_deflated) {
    check_inflated_size(input_, name, listing.size);
    if (listing.size / kMaxDeflateRatio > listing.stored_size) {
      reject("corrupt zip entry ", quote(name), ": ", listing.stored_size,
             " bytes cannot decompress to ", listing.size);
    }
  } else if (listing.method != kStoredMethod) {
    reject("the zip entry ", quote(name), " uses compression method ", int{listing.method},
           "; only 0 (stored) and 8 (deflate) are supported");
  } else if (listing.stored_size != listing.size) {
    reject("corrupt zip entry ", quote(name), ": it is not compressed, but has two sizes");
  }
  const auto header = record_at<LocalHeader>(input_, listing.header_offset);
  if (!header) reject("the file is damaged: the zip entry ", quote(name), " has no header");
  const int64_t offset = listing.header_offset + sizeof(LocalHeader) + header->entry.name_size +
                         header->entry.extra_size;
  input_.check_range(offset, listing.stored_size);
  return {offset, static_cast<int64_t>(listing.size), listing.crc,
          is_deflated ? std::optional<int64_t>(listing.stored_size) : std::nullopt};
}

std::string ZipReader::read(const std::string& name) const {
  const Entry entry = locate(name);
  std::string bytes(entry.size, '\0');
  if (entry.deflated_size) {
    inflate_entry(input_, name, entry.offset, *entry.deflated_size, bytes.data(), entry.size);
  } else {
    input_.read(entry.offset, bytes.data(), entry.size);
  }
  if (entry.crc != 0 && entry.crc != crc32(0, bytes.data(), entry.size)) {
    reject("the file is damaged: the zip entry ", quote(name), " fails its CRC check");
  }
  return bytes;
}

void ZipWriter::add_headers(std::string_view name, uint64_t size, std::optional<uint32_t> crc) {
  const std::string path = std::string(kRootDirectory).append(name);
  const uint64_t offset = output_.size();
  Description entry;
  entry.flags = crc ? 0 : kDataDescriptorFlag;
  entry.crc = crc.value_or(0);
  entry.size = entry.stored_size = narrowed<uint32_t>(size);
  entry.name_size = static_cast<uint16_t>(path.size());

  std::string extra = zip64_field_for({size, size, offset});
  entry.extra_size = static_cast<uint16_t>(extra.size());
  std::string& record = directory_.emplace_back().bytes;
  append_number<DirectoryHeader>(record,
                                 {.entry = entry, .header_offset = narrowed<uint32_t>(offset)});
  record.append(path).append(extra);

  extra = zip64_field_for({size, size});
  const uint64_t start =
      offset + sizeof(LocalHeader) + path.size() + extra.size() + sizeof(FieldHeader);
  extra += field(kPaddingField, std::string(-start % kAlignment, 'Z'));
  entry.extra_size = static_cast<uint16_t>(extra.size());
  std::string header;
  append_number<LocalHeader>(header, {.entry = entry});
  output_.append(header.append(path).append(extra));
}

void ZipWriter::add(std::string_view name, std::string_view bytes) {
  add_headers(name, bytes.size(), parallel_crc32(bytes.data(), bytes.size()));
  output_.append(bytes);
}

// The CRC is known only once the bytes are written, so a data descriptor after them holds it.
void ZipWriter::add(std::string_view name, const Tensor& tensor) {
  const uint64_t size = tensor->numel * item_size(tensor->dtype);
  add_headers(name, size, std::nullopt);
  const Output::CrcField crc_field = output_.append_with_crc(tensor);
  directory_.back().crc_field = crc_field;
  std::string sizes;
  for (int i = 0; i < 2; ++i) {
    size >= kEscape32 ? append_number<uint64_t>(sizes, size) : append_number<uint32_t>(sizes, size);
  }
  output_.append("PK\7\b");
  output_.append(crc_field);
  output_.append(sizes);
}

Output ZipWriter::finish() && {
  constexpr size_t kCrcOffset = offsetof(DirectoryHeader, entry) + offsetof(Description, crc);
  const uint64_t offset = output_.size(), count = directory_.size();
  for (const auto& [bytes, crc_field] : directory_) {
    const std::string_view record = bytes;
    output_.append(record.substr(0, kCrcOffset));
    if (crc_field) output_.append(*crc_field);
    output_.append(record.substr(kCrcOffset + (crc_field ? sizeof(uint32_t) : 0)));
  }
  const uint64_t size = output_.size() - offset;
  std::string end;
  append_number<End64>(
      end,
      {.count_on_disk = count, .count = count, .directory_size = size, .directory_offset = offset});
  append_number<End64Locator>(end, {.offset = offset + size});
  append_number<End>(end, {.count_on_disk = narrowed<uint16_t>(count),
                           .count = narrowed<uint16_t>(count),
                           .directory_size = narrowed<uint32_t>(size),
                           .directory_offset = narrowed<uint32_t>(offset)});
  output_.append(end);
  return std::move(output_);
}

}  // namespace rush::io
