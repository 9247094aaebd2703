// Compiled kernels on disk. Any number of processes may share it, and it is never needed: an entry
// that is damaged or cannot be written only costs a compilation.
#pragma once

#include <optional>
#include <string>

namespace rush::cuda {

std::optional<std::string> read_cached(const std::string& key);
void write_cached(const std::string& key, const std::string& image);

}  // namespace rush::cuda
