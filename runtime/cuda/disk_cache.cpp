#include "cuda/disk_cache.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "io/crc32.h"

namespace rush::cuda {
namespace {

// Empty if there is no folder for it.
std::filesystem::path path_for(const std::string& key) {
  const std::pair<const char*, const char*> kPlaces[] = {{"RUSHLIGHT_CACHE_DIR", "cuda"},
                                                         {"XDG_CACHE_HOME", "rushlight/cuda"},
                                                         {"HOME", ".cache/rushlight/cuda"}};
  for (const auto& [variable, below] : kPlaces) {
    const char* root = std::getenv(variable);
    if (!root || !*root) continue;
    return std::filesystem::path(root) / below / std::to_string(std::hash<std::string>()(key));
  }
  return {};
}

// An entry is this, and then the image. It holds the whole key, so two keys may share a name.
std::string heading(const std::string& key, std::string_view image) {
  const uint64_t checks[] = {key.size(), image.size(), io::crc32(0, image.data(), image.size())};
  return std::string(reinterpret_cast<const char*>(checks), sizeof checks) + key;
}

}  // namespace

std::optional<std::string> read_cached(const std::string& key) {
  std::ostringstream contents;
  contents << std::ifstream(path_for(key), std::ios::binary).rdbuf();
  const std::string entry = std::move(contents).str();
  const size_t start = heading(key, "").size();
  if (entry.size() <= start) return std::nullopt;
  std::string image = entry.substr(start);
  if (!entry.starts_with(heading(key, image))) return std::nullopt;
  return image;
}

void write_cached(const std::string& key, const std::string& image) {
  const std::filesystem::path path = path_for(key);
  if (path.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string partial = path.string() + ".XXXXXX";
  const int file = mkstemp(partial.data());
  if (file < 0) return;
  const std::string entry = heading(key, image) + image;
  const bool is_whole = write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !is_whole || rename(partial.c_str(), path.c_str()) != 0) {
    unlink(partial.c_str());
  }
}

}  // namespace rush::cuda
