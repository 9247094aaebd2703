// Saves a file so that a failure leaves the existing one readable.
#pragma once

#include <string>

#include "io/output.h"

namespace rush::io {

// Writes a temporary file, syncs it, and renames it to `path`. The target is written in place only
// if it is empty, is not a regular file, or cannot be replaced.
// bindings/js/src/replacement.ts does the same for WebAssembly, which has no file system.
void save_file(const Output& output, const std::string& path);

}  // namespace rush::io
