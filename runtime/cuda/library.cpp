#include "cuda/library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <mutex>
#include <sstream>
#include <vector>

#include "core/error.h"

namespace rush::cuda {
namespace {

constexpr int kNewestToolkit = 13, kOldestToolkit = 12;

std::mutex folders_mutex;
constinit std::vector<std::string> package_folders;

// In a wheel this library is rushlight/lib/librushlight.so, beside NVIDIA's packages.
std::string own_package_folder() {
  Dl_info own;
  if (!dladdr(&folders_mutex, &own)) return {};
  const std::string path = own.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + "../..";
}

std::vector<std::string> folders() {
  std::vector<std::string> found;
  if (const char* listed = std::getenv("RUSHLIGHT_CUDA_PATH")) {
    std::istringstream parts(listed);
    for (std::string part; std::getline(parts, part, ':');) {
      if (!part.empty()) found.push_back(part);
    }
  }
  const std::lock_guard lock(folders_mutex);
  std::vector<std::string> roots = package_folders;
  roots.push_back(own_package_folder());
  for (const std::string& root : roots) {
    for (const char* package : {"cu13", "cuda_nvrtc", "cublas"}) {
      found.push_back(root + "/nvidia/" + package + "/lib");
    }
  }
  return found;
}

}  // namespace

void add_package_folder(std::string folder) {
  const std::lock_guard lock(folders_mutex);
  package_folders.push_back(std::move(folder));
}

Library::Library(const std::string& file) : file_(file) {
  for (const std::string& folder : folders()) {
    const std::string path = folder + "/" + file;
    if (access(path.c_str(), R_OK) == 0) handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_) return;
  }
  handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
}

Library Library::of_toolkit(const std::string& name, int driver_version) {
  const int newest = std::min(kNewestToolkit, driver_version / 1000);
  for (int major = newest; major >= kOldestToolkit; --major) {
    if (Library library{"lib" + name + ".so." + describe(major)}) return library;
  }
  fail(RUSH_RUNTIME_ERROR, "cannot load lib", name, ".so.", newest,
       "; install rushlight[cuda], or name its folder in RUSHLIGHT_CUDA_PATH");
}

void* Library::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (!found) fail(RUSH_RUNTIME_ERROR, file_, " has no function ", name);
  return found;
}

}  // namespace rush::cuda
