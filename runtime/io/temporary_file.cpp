#include "io/temporary_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <memory>

#include "core/error.h"

#if defined(__linux__)
#include <sys/xattr.h>
#endif

namespace rush::io {
namespace {

// A name is ".rushlight-HOST-PID_NAMESPACE-PID-COUNTER.tmp".
constexpr std::string_view kPrefix = ".rushlight-", kSuffix = ".tmp";

// The part of a name that says where its process ID is meaningful.
std::string get_name_prefix() {
  char buffer[256] = {};
  gethostname(buffer, sizeof buffer - 1);
  std::string host = buffer;
  std::ranges::replace(host, '/', '_');
  struct stat pid_namespace{};
  stat("/proc/self/ns/pid", &pid_namespace);
  return std::string(kPrefix) + host + "-" + std::to_string(pid_namespace.st_ino) + "-";
}

// A process on another host or in another container cannot be queried, so its file's age decides.
bool is_stale(int directory, const char* name, std::string_view local_prefix) {
  constexpr time_t kMaxIdleSeconds = 3600;
  if (std::string_view(name).starts_with(local_prefix)) {
    const pid_t pid = std::atoi(name + local_prefix.size());
    if (pid > 0 && kill(pid, 0) != 0 && errno == ESRCH) return true;
  }
  struct stat status;
  return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         status.st_mtime < std::time(nullptr) - kMaxIdleSeconds;
}

void delete_stale_files(const std::string& directory, std::string_view local_prefix) {
  // Scanning a large directory on each save would make filling it quadratic.
  constexpr int64_t kLargeDirectoryEntries = 256;
  constexpr size_t kHistorySize = 61;
  static std::atomic<ino_t> scanned_large_directories[kHistorySize];
  struct stat status;
  if (stat(directory.c_str(), &status) != 0) return;
  std::atomic<ino_t>& scanned = scanned_large_directories[status.st_ino % kHistorySize];
  if (scanned == status.st_ino) return;

  const std::unique_ptr<DIR, decltype([](DIR* open) { closedir(open); })> entries(
      opendir(directory.c_str()));
  if (!entries) return;
  int64_t entry_count = 0;
  for (; const dirent* entry = readdir(entries.get()); ++entry_count) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(kPrefix) && name.ends_with(kSuffix) &&
        is_stale(dirfd(entries.get()), entry->d_name, local_prefix)) {
      unlinkat(dirfd(entries.get()), entry->d_name, 0);
    }
  }
  if (entry_count > kLargeDirectoryEntries) scanned = status.st_ino;
}

}  // namespace

TemporaryFile::TemporaryFile(const std::string& display_name, const std::filesystem::path& target)
    : file_(display_name),
      target_(target),
      directory_(std::filesystem::path(target).replace_filename(".")),
      name_prefix_(get_name_prefix()) {}

TemporaryFile::~TemporaryFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

template <class Create>
bool TemporaryFile::try_assign_path(Create create) {
  static std::atomic<int64_t> counter = 0;
  while (true) {
    std::string path = directory_ / (name_prefix_ + describe(getpid()) + "-" +
                                     describe(counter++).append(kSuffix));
    if (create(path)) {
      path_.swap(path);
      return true;
    }
    if (errno != EEXIST) return false;
  }
}

// Not every file system or user can set these. The file then stays more private than the target.
void TemporaryFile::copy_permissions(const struct stat& existing) {
  const int descriptor = file_.descriptor();
  const bool has_same_group = fchown(descriptor, -1, existing.st_gid) == 0;
  mode_t mode = existing.st_mode & 0777;
  if (!has_same_group) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
#if defined(__linux__)
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string access_list(std::max<ssize_t>(getxattr(target_.c_str(), kAccessList, nullptr, 0), 0),
                          '\0');
  if (access_list.empty()) {
    fremovexattr(descriptor, kAccessList);  // It may have inherited the directory's default.
  } else if (getxattr(target_.c_str(), kAccessList, access_list.data(), access_list.size()) < 0 ||
             fsetxattr(descriptor, kAccessList, access_list.data(), access_list.size(), 0) != 0) {
    mode &= ~S_IRWXG;
  }
#endif
  fchmod(descriptor, mode);
  [[maybe_unused]] const int status = fchown(descriptor, existing.st_uid, -1);
}

bool TemporaryFile::try_create(const struct stat* existing) {
  delete_stale_files(directory_, name_prefix_);
  const mode_t mode = existing ? 0600 : 0666;
#if defined(__linux__)
  // An unnamed file leaves nothing behind if the process is killed. Naming it needs /proc.
  if (access("/proc/self/fd", X_OK) == 0) file_.try_open(directory_, O_WRONLY | O_TMPFILE, mode);
#endif
  const auto create = [&](const std::string& path) {
    return file_.try_open(path, O_WRONLY | O_CREAT | O_EXCL, mode);
  };
  if (file_.descriptor() < 0 && !try_assign_path(create)) return false;
  if (existing) copy_permissions(*existing);
  return true;
}

bool TemporaryFile::try_rename() {
  const std::string unnamed = "/proc/self/fd/" + describe(file_.descriptor());
  const auto link = [&](const std::string& path) {
    return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (path_.empty() && !try_assign_path(link)) return false;
  file_.close();
  if (rename(path_.c_str(), target_.c_str()) != 0) return false;
  path_.clear();
  // Makes the rename durable. A directory without read permission cannot be opened to sync it.
  if (file_.try_open(directory_, O_RDONLY | O_DIRECTORY)) file_.sync();
  return true;
}

}  // namespace rush::io
