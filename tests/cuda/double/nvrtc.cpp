// A double of NVRTC, which compiles the same sources and headers for the host. Its work is kept in
// RUSHLIGHT_DOUBLE_WORK, with a record of each request for the real compiler to try.
#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "double.h"

struct _nvrtcProgram {
  std::string source;
  std::map<std::string, std::string_view> headers;
  std::string log = {}, image = {};
};

namespace {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

std::string hash_of(std::string_view text) {
  return std::to_string(std::hash<std::string_view>()(text));
}

void write(const Path& path, std::string_view text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << text;
}

// Makes `output` unless it exists. Returns the compiler's complaints.
template <class Prepare>
std::string build(const Path& output, const Words& arguments, Prepare prepare) {
  if (std::filesystem::exists(output)) return {};
  std::filesystem::create_directories(output.parent_path());
  const std::string log = output.string() + ".log", partial = output.string() + ".partial";
  const int file = open(log.c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0666);
  flock(file, LOCK_EX);
  int status = 0;
  if (!std::filesystem::exists(output)) {
    prepare();
    // A misaligned access, or one beyond an array, stops the program.
    std::vector<const char*> words{"c++",
                                   "-std=c++17",
                                   "-w",
                                   "-fPIC",
                                   "-fwrapv",
                                   "-pipe",
                                   "-fvisibility=hidden",
                                   "-fno-exceptions",
                                   "-ffp-contract=off",
                                   "-fsanitize=alignment,bounds",
                                   "-fsanitize-undefined-trap-on-error",
                                   "-o",
                                   partial.c_str()};
    for (const std::string& argument : arguments) words.push_back(argument.c_str());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, STDERR_FILENO);
    pid_t child;
    status =
        posix_spawnp(&child, "c++", &actions, nullptr, const_cast<char**>(words.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status == 0) waitpid(child, &status, 0);
    if (status == 0) std::filesystem::rename(partial, output);
  }
  close(file);
  return status == 0 ? ""
                     : (std::ostringstream() << "failed: " << std::ifstream(log).rdbuf()).str();
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 0, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return *count = 2, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  return architectures[0] = 80, architectures[1] = 90, NVRTC_SUCCESS;
}
const char* nvrtcGetErrorString(nvrtcResult) { return "an error of the double"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int count,
                               const char* const* headers, const char* const* names) {
  *program = new _nvrtcProgram{source, {}};
  for (int i = 0; i < count; ++i) (*program)->headers[names[i]] = headers[i];
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return delete *program, *program = nullptr, NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count,
                                const char* const* options) {
  count("compilations");
  static const Path folder = [&] {
    std::string all;
    for (const auto& [name, text] : program->headers) all.append(name).append(text);
    return Path(std::getenv("RUSHLIGHT_DOUBLE_WORK")) / hash_of(all);
  }();
  const Path prelude = folder / "prelude.h";
  program->log = build(prelude.string() + ".gch", {"-I", folder, prelude}, [&] {
    for (const auto& [name, text] : program->headers) write(folder / name, text);
    write(prelude, "#include \"" DOUBLE_SOURCES
                   "/card.h\"\n#include \"cuda/kernels/families.h\"\n"
                   "#include \"" DOUBLE_SOURCES "/tensor_cores.h\"\n");
  });

  // One library serves every variant of a kernel, and every dtype of a generated one.
  std::string request, variant, dtype = "-DUNTYPED";
  for (const std::string_view option : std::vector(options, options + option_count)) {
    if (option.starts_with("-DRUSH_VARIANT=")) variant = option.substr(15, option.size() - 18);
    if (option.starts_with("-DRUSH_DTYPE=")) dtype = option;
    if (!option.starts_with("--gpu-architecture=sm_")) request.append(option).append(" ");
  }
  request += "\n" + program->source;
  if (const char* records = std::getenv("RUSHLIGHT_DOUBLE_RECORDS")) {
    write(Path(records) / hash_of(request), request);
  }
  const std::string stem = folder / hash_of(dtype + program->source);
  program->log += build(stem + ".so",
                        {"-I", folder, "-include", prelude, dtype, stem + ".cpp", "-shared", "-s",
                         "-nostdlib", DOUBLE_LIBRARY},
                        [&] { write(stem + ".cpp", program->source); });
  program->image = kHostImage + variant + " " + stem + ".so";
  return program->log.empty() ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  return *size = program->log.size() + 1, NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return log[program->log.copy(log, std::string::npos)] = 0, NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return *size = program->image.size() + 1, NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  return image[program->image.copy(image, std::string::npos)] = 0, NVRTC_SUCCESS;
}
