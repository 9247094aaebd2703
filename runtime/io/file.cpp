#include "io/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>

#include "core/error.h"

namespace rush::io {
namespace {

constexpr int64_t kLargestCall = 1 << 30;

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

using FileId = std::pair<dev_t, ino_t>;

FileId get_file_id(const File& file) {
  struct stat status;
  if (fstat(file.descriptor(), &status) != 0) file.fail_to("read");
  return {status.st_dev, status.st_ino};
}

struct MappedFiles {
  std::mutex mutex;
  std::multiset<FileId> ids;
};

// Never destroyed, since a tensor can outlive static destructors.
MappedFiles& get_mapped_files() {
  static MappedFiles* const files = [] {
#if defined(__linux__)
    const auto unlock = [] { get_mapped_files().mutex.unlock(); };
    pthread_atfork([] { get_mapped_files().mutex.lock(); }, unlock, unlock);
#endif
    return new MappedFiles;
  }();
  return *files;
}

struct Mapping {
  explicit Mapping(FileId id) {
    const std::lock_guard lock(get_mapped_files().mutex);
    registration = get_mapped_files().ids.insert(id);
  }
  ~Mapping() {
    if (data != MAP_FAILED) munmap(data, size);
    const std::lock_guard lock(get_mapped_files().mutex);
    get_mapped_files().ids.erase(registration);
  }
  std::multiset<FileId>::iterator registration;
  void* data = MAP_FAILED;
  size_t size = 0;
};

}  // namespace

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail_to(const char* action) const {
  const int number = errno;
  fail(RUSH_IO_ERROR, "cannot ", action, " '", name_,
       "': ", std::generic_category().message(number), " (errno ", number, ")");
}

bool File::try_open(const std::string& path, int flags, int mode) {
  descriptor_ = uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); });
  return descriptor_ >= 0;
}

void File::open(const std::string& path, int flags) {
  if (!try_open(path, flags)) fail_to("open");
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_to("write");
}

int64_t File::size() const {
  struct stat status;
  if (fstat(descriptor_, &status) != 0) fail_to("read");
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    fail_to("read");
  }
  return status.st_size;
}

void File::read(int64_t offset, char* data, int64_t size) const {
  for (int64_t done = 0; done < size;) {
    const int64_t count = uninterrupted([&] {
      return pread(descriptor_, data + done, std::min(size - done, kLargestCall), offset + done);
    });
    if (count < 0) fail_to("read");
    if (count == 0) fail(RUSH_IO_ERROR, "'", name_, "' was cut short while being read");
    done += count;
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const int64_t count = uninterrupted([&] {
      return ::write(descriptor_, bytes.data(), std::min<size_t>(bytes.size(), kLargestCall));
    });
    if (count < 0) fail_to("write");
    bytes.remove_prefix(count);
  }
}

void File::seek(int64_t offset) {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) fail_to("write");
}

void File::sync() {
  // EINVAL means that the file, such as a pipe, has nothing to sync.
  if (uninterrupted([&] { return fsync(descriptor_); }) != 0 && errno != EINVAL &&
      errno != ENOTSUP && errno != ENOSYS) {
    fail_to("sync");
  }
}

bool File::is_mapped() const {
  const FileId id = get_file_id(*this);
  const std::lock_guard lock(get_mapped_files().mutex);
  return get_mapped_files().ids.contains(id);
}

Ref<Storage> File::map(int64_t size) const {
  auto mapping = std::make_unique<Mapping>(get_file_id(*this));
  mapping->size = size;
  mapping->data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor_, 0);
  if (mapping->data == MAP_FAILED) fail_to("map");
  Ref<Storage> storage = foreign_storage(mapping->data, size, {}, mapping.get(),
                                         [](void* owned) { delete static_cast<Mapping*>(owned); });
  mapping.release();
  return storage;
}

}  // namespace rush::io
