#include "cpu/system_limits.h"

#include <algorithm>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#endif

namespace rush {

#ifdef __linux__
namespace {

auto open_file(const std::string& path) {
  return std::unique_ptr<std::FILE, int (*)(std::FILE*)>(std::fopen(path.c_str(), "re"), fclose);
}

// The first two integers in the file. One that is missing, or "max", is 0.
std::array<long long, 2> read_integers(const std::string& path) {
  std::array<long long, 2> values{};
  const auto file = open_file(path);
  if (!file || std::fscanf(file.get(), "%lld %lld", &values[0], &values[1]) < 1) return {};
  return values;
}

// Visits the directory of this process's cgroup and of each ancestor, whose limits apply too.
void for_each_cgroup(const std::string& controller, auto callback) {
  const auto file = open_file("/proc/self/cgroup");
  // A line is "id:controllers:path". In cgroup v2 the list of controllers is empty.
  for (char line[4096]; file && std::fgets(line, sizeof line, file.get());) {
    line[std::strcspn(line, "\n")] = '\0';
    char* controllers = std::strchr(line, ':');
    char* path = controllers ? std::strchr(controllers + 1, ':') : nullptr;
    if (path == nullptr) continue;
    *controllers = *path = ',';
    const std::string names(controllers, path + 1);
    const bool is_v2 = names == ",,";
    if (!is_v2 && names.find("," + controller + ",") == std::string::npos) continue;
    const std::string root = is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller;
    for (std::string group = path + 1;; group.resize(group.rfind('/'))) {
      callback(root + group);
      if (group.find('/') == std::string::npos) break;
    }
  }
}

}  // namespace

int get_usable_core_count() {
  long long core_count = std::thread::hardware_concurrency();
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) core_count = CPU_COUNT(&allowed);
  for_each_cgroup("cpu", [&](const std::string& directory) {
    auto [quota, period] = read_integers(directory + "/cpu.max");
    if (quota == 0) {
      quota = read_integers(directory + "/cpu.cfs_quota_us")[0];
      period = read_integers(directory + "/cpu.cfs_period_us")[0];
    }
    if (quota > 0 && period > 0) core_count = std::min(core_count, (quota - 1) / period + 1);
  });
  return static_cast<int>(std::max(core_count, 1LL));
}

uint64_t get_usable_memory_bytes() {
  uint64_t bytes = uint64_t(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  for_each_cgroup("memory", [&](const std::string& directory) {
    for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
      const long long limit = read_integers(directory + name)[0];
      if (limit > 0) bytes = std::min<uint64_t>(bytes, limit);
    }
  });
  return bytes;
}

#else

int get_usable_core_count() { return std::max<int>(std::thread::hardware_concurrency(), 1); }
uint64_t get_usable_memory_bytes() { return SIZE_MAX; }

#endif

}  // namespace rush
