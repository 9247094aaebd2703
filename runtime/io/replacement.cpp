#include "io/replacement.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>

#include "io/file.h"
#include "io/temporary_file.h"

namespace rush::io {
namespace {

namespace fs = std::filesystem;

// The directory entry that `path` leads to, which need not exist. A path such as /dev/fd/3 has
// none: it names an open file, which a rename would not change.
std::optional<fs::path> resolve_symlinks(fs::path path) {
  constexpr int kMaxSymlinks = 40;
  for (int count = 0; count < kMaxSymlinks; ++count) {
    std::error_code error;
    const fs::path next = fs::read_symlink(path, error);
    if (error) break;
    const std::string directory = fs::canonical(fs::path(path).replace_filename("."), error);
    if (directory.starts_with("/proc/") && directory.ends_with("/fd")) return std::nullopt;
    path = path.parent_path() / next;
  }
  return path;
}

// Serializes in-place saves of one file. It locks a byte that no file reaches, to tell another
// save's lock from one that the caller holds, which would never be released.
class SaveLock {
 public:
  explicit SaveLock(const File& file) : descriptor_(file.descriptor()) {
    while (!apply_command(F_OFD_SETLK, F_WRLCK) && (errno == EAGAIN || errno == EACCES)) {
      const auto holder = apply_command(F_OFD_GETLK, F_WRLCK);
      if (!holder || (holder->l_type != F_UNLCK && holder->l_start != kLockOffset)) break;
      usleep(1000);
    }
  }
  // A forked child would otherwise keep the lock.
  ~SaveLock() { apply_command(F_OFD_SETLK, F_UNLCK); }

 private:
  static constexpr int64_t kLockOffset = INT64_MAX - 1;

  std::optional<struct flock> apply_command(int command, short type) const {
    struct flock range{};
    range.l_type = type;
    range.l_start = kLockOffset;
    range.l_len = 1;
    return fcntl(descriptor_, command, &range) == 0 ? std::optional(range) : std::nullopt;
  }

  int descriptor_;
};

void write_output(const Output& output, File& file) {
  output.write_to([&](std::string_view bytes) { file.write(bytes); });
  file.sync();
}

// Runs `append`, and restores the file's size if it throws.
template <class Append>
void append_or_roll_back(File& file, int64_t original_size, Append append) {
  try {
    append();
  } catch (...) {
    [[maybe_unused]] const int status = ftruncate(file.descriptor(), original_size);
    throw;
  }
}

// Whoever created an empty file may hold it open. False if another save has filled it first.
bool fill_empty_file(const Output& output, const std::string& path) {
  File file(path);
  file.open(path, O_WRONLY);
  const SaveLock lock(file);
  if (file.size() > 0) return false;
  append_or_roll_back(file, 0, [&] { write_output(output, file); });
  return true;
}

// No existing byte changes until the output is complete in memory and has its space on the disk.
void overwrite_file(const Output& output, const std::string& path) {
  File file(path);
  file.open(path, O_WRONLY);
  if (file.is_mapped()) {
    fail(RUSH_IO_ERROR, "cannot overwrite '", path,
         "': it cannot be replaced by a rename, and tensors loaded with mmap still use it");
  }
  std::string contents;
  contents.reserve(output.size());
  output.write_to([&](std::string_view bytes) { contents += bytes; });

  const SaveLock lock(file);
  const int64_t original_size = file.size();
  const int64_t overlap_size = std::min(original_size, output.size());
  append_or_roll_back(file, original_size, [&] {
    file.seek(overlap_size);
    file.write(std::string_view(contents).substr(overlap_size));
    file.sync();
  });
  file.seek(0);
  file.write(std::string_view(contents).substr(0, overlap_size));
  if (ftruncate(file.descriptor(), output.size()) != 0) file.fail_to("truncate");
  file.sync();
}

// False if `target` exists and its directory entry cannot change: the directory is read-only or
// sticky, or the file is a mount point.
bool replace_file(const Output& output, const std::string& path, const fs::path& target,
                  const struct stat* existing) {
  TemporaryFile temporary(path, target);
  const auto report_failure = [&](const char* action) {
    const bool is_irreplaceable =
        errno == EACCES || errno == EPERM || errno == EROFS || errno == EBUSY || errno == EXDEV;
    if (!existing || !is_irreplaceable) temporary.file().fail_to(action);
    return false;
  };
  if (!temporary.try_create(existing)) return report_failure("create");
  write_output(output, temporary.file());
  return temporary.try_rename() || report_failure("replace");
}

}  // namespace

void save_file(const Output& output, const std::string& path) {
  File file(path);
  struct stat status;
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || path.empty())) file.fail_to("open");
  if (exists && !S_ISREG(status.st_mode)) {
    file.open(path, O_WRONLY);
    write_output(output, file);
    return file.close();
  }
  if (exists && access(path.c_str(), W_OK) != 0) file.fail_to("open");
  if (exists && status.st_size == 0 && fill_empty_file(output, path)) return;
  const std::optional<fs::path> target = resolve_symlinks(path);
  if (!target || !replace_file(output, path, *target, exists ? &status : nullptr)) {
    overwrite_file(output, path);
  }
}

}  // namespace rush::io
