// Opens NVIDIA's libraries at run time.
#pragma once

#include <string>

namespace rush::cuda {

// Adds a folder that may hold NVIDIA's packages from PyPI, such as Python's site-packages.
void add_package_folder(std::string folder);

class Library {
 public:
  // Looks in the folders of RUSHLIGHT_CUDA_PATH, among the packages, and then where the system
  // does.
  explicit Library(const std::string& file);
  // The newest version of "nvrtc" or "cublas" that the driver can run. Throws if there is none.
  static Library of_toolkit(const std::string& name, int driver_version);

  explicit operator bool() const { return handle_; }

  // Throws if there is no such function.
  template <class Function>
  void find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace rush::cuda
