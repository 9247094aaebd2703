// The file that a save writes before it renames it over the target.
#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "io/file.h"

namespace rush::io {

// Each `try` function returns false, with errno set, if the directory rejects the change.
class TemporaryFile {
 public:
  // `display_name` is for messages.
  TemporaryFile(const std::string& display_name, const std::filesystem::path& target);
  ~TemporaryFile();

  // Copies the owner and permissions of the target, whose status is `existing` if it exists. Also
  // deletes the temporary files that killed saves left in the directory.
  bool try_create(const struct stat* existing);
  File& file() { return file_; }
  bool try_rename();

 private:
  // Calls `create` with new paths until one is unused.
  template <class Create>
  bool try_assign_path(Create create);
  void copy_permissions(const struct stat& existing);

  File file_;
  std::filesystem::path target_, directory_;
  std::string name_prefix_;
  std::string path_;  // Empty while the file is unnamed.
};

}  // namespace rush::io
