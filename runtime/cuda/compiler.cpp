#include "cuda/compiler.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>

#include "core/error.h"
#include "cuda/disk_cache.h"
#include "cuda/driver.h"
#include "cuda/library.h"
#include "cuda/texts.h"

namespace rush::cuda {
namespace {

using Texts = std::map<std::string_view, std::string_view>;

Texts parsed(std::string_view table) {
  Texts texts;
  for (const char* next = table.data(); next < table.data() + table.size();) {
    const std::string_view name = next, text = next + name.size() + 1;
    texts[name] = text;
    next = text.data() + text.size() + 1;
  }
  return texts;
}

class Nvrtc {
 public:
  Nvrtc() {
    const Library library = Library::of_toolkit("nvrtc", driver().version);
    library.find(get_version_, "nvrtcVersion");
    library.find(create_, "nvrtcCreateProgram");
    library.find(destroy_, "nvrtcDestroyProgram");
    library.find(compile_, "nvrtcCompileProgram");
    library.find(error_text_, "nvrtcGetErrorString");
    library.find(log_.size, "nvrtcGetProgramLogSize");
    library.find(log_.read, "nvrtcGetProgramLog");
    library.find(image_.size, "nvrtcGetCUBINSize");
    library.find(image_.read, "nvrtcGetCUBIN");
    int major, minor;
    check(get_version_(&major, &minor));
    has_own_cache_ = std::pair(major, minor) >= std::pair(12, 9);
    version = describe(major) + "." + describe(minor);
    // NVRTC opens this by its name alone, which finds it only if it is already loaded.
    Library("libnvrtc-builtins.so." + version);
    int (*get_architecture_count)(int*), (*get_architectures)(int*), architecture_count;
    library.find(get_architecture_count, "nvrtcGetNumSupportedArchs");
    library.find(get_architectures, "nvrtcGetSupportedArchs");
    check(get_architecture_count(&architecture_count));
    architectures.resize(architecture_count);
    check(get_architectures(architectures.data()));
    identity = "NVRTC " + version + ", headers " +
               std::to_string(std::hash<std::string_view>()(header_texts()));
    for (const auto& [name, text] : parsed(header_texts())) {
      names_.push_back(name.data());
      headers_.push_back(text.data());
    }
  }

  std::string compile(const Program& given, std::vector<const char*> options) const {
    if (has_own_cache_) options.push_back("--no-cache");
    void* program = nullptr;
    check(create_(&program, given.source.c_str(), "kernel.cu", names_.size(), headers_.data(),
                  names_.data()));
    const std::unique_ptr<void*, int (*)(void**)> owner(&program, destroy_);
    if (const int result = compile_(program, options.size(), options.data())) {
      fail(RUSH_RUNTIME_ERROR, "cannot compile ", given.entry, ": ", error_text_(result), "\n",
           fetch(log_, program).c_str());
    }
    return fetch(image_, program);
  }

  std::string version;
  std::vector<int> architectures;
  std::string identity;  // What decides an image, beyond a program and its options.

 private:
  struct Output {
    int (*size)(void*, size_t*);
    int (*read)(void*, char*);
  };

  void check(int result) const {
    if (result != 0) fail(RUSH_RUNTIME_ERROR, "NVRTC failed: ", error_text_(result));
  }

  std::string fetch(Output output, void* program) const {
    size_t size;
    check(output.size(program, &size));
    std::string bytes(size, '\0');
    check(output.read(program, bytes.data()));
    return bytes;
  }

  int (*get_version_)(int*, int*);
  int (*create_)(void**, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy_)(void**);
  int (*compile_)(void*, int, const char* const*);
  const char* (*error_text_)(int);
  Output log_, image_;
  bool has_own_cache_;  // It would only hold a second copy of each image.
  std::vector<const char*> names_, headers_;
};

const Nvrtc& get_nvrtc() {
  static const Nvrtc& nvrtc = *new Nvrtc;
  return nvrtc;
}

std::string variant_option(uint64_t variant) {
  return "-DRUSH_VARIANT=" + std::to_string(variant) + "ull";
}

}  // namespace

std::string_view generated_source(std::string_view name) {
  static const Texts& sources = *new Texts(parsed(kernel_texts()));
  return sources.at(name);
}

const char* suffix_of(DType compute) {
  constexpr const char* kSuffixes[] = {"u8",  "i8",  "i16", "i32", "i64",  "",
                                       "f32", "f64", "",    "c64", "c128", "b8"};
  return kSuffixes[code(compute)];
}

// The registry's formulas rely on each operation being rounded as it is written.
std::vector<std::string> options_for_generated(uint64_t variant) {
  return {"--fmad=false", variant_option(variant)};
}

Program program_for(const Kernel& kernel, uint64_t variant) {
  const std::string name = kernel.name, dtype = describe(code(kernel.dtype));
  if (kernel.file) {
    const std::string entry = name.substr(0, name.find('<'));
    return {"#include \"cuda/kernels/" + std::string(kernel.file) +
                ".h\"\nnamespace rush::cuda {\nRUSH_KERNEL(" + entry + ", " + name + ")\n}\n",
            "run_" + entry,
            {"-DRUSH_DTYPE=" + dtype, variant_option(variant)}};
  }
  Program program{std::string(generated_source(name)),
                  "run_" + name + "_" + suffix_of(kernel.dtype), options_for_generated(variant)};
  program.options.push_back("-DRUSH_ONLY=" + dtype);
  return program;
}

void check_architecture(int architecture) {
  const Nvrtc& nvrtc = get_nvrtc();
  if (std::ranges::count(nvrtc.architectures, architecture) > 0) return;
  fail(RUSH_RUNTIME_ERROR, "NVRTC ", nvrtc.version, " cannot compile for its architecture, sm_",
       architecture, "; install a version of NVRTC and cuBLAS that supports it");
}

std::string compiled(const Program& program, int architecture) {
  const Nvrtc& nvrtc = get_nvrtc();
  const std::string target = "--gpu-architecture=sm_" + describe(architecture);
  std::vector<const char*> options{target.c_str(), "--std=c++17", "-default-device"};
  for (const std::string& option : program.options) options.push_back(option.c_str());
  std::string key = nvrtc.identity;
  for (const char* option : options) key.append(" ").append(option);
  key.append("\n").append(program.source);
  if (std::optional<std::string> cached = read_cached(key)) return *cached;
  const std::string image = nvrtc.compile(program, options);
  write_cached(key, image);
  return image;
}

}  // namespace rush::cuda
