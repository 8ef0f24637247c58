#include <filesystem>

#include "internal/base/environment.h"
#include "internal/base/os/paths.h"

namespace flux::os {

// HOME comes first, as it does for Terraform's pathexpand() and for Git.
std::string HomeDirectory() {
  const std::string chosen = GetEnv("HOME");
  return chosen.empty() ? GetEnv("USERPROFILE") : chosen;
}

std::string UserCacheDirectory() { return GetEnv("LOCALAPPDATA"); }

std::vector<std::string> TemporaryDirectories() {
  std::vector<std::string> directories;
  if (std::string chosen = GetEnv("TMPDIR"); !chosen.empty()) directories.push_back(chosen);
  std::error_code missing;
  const std::filesystem::path own = std::filesystem::temp_directory_path(missing);
  if (!missing) directories.push_back(own.string());
  return directories;
}

// Quotes may protect a semicolon, and are not part of the path.
std::vector<std::string> SplitPathList(std::string_view list) {
  std::vector<std::string> paths(1);
  bool is_quoted = false;
  for (const char c : list) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == ';' && !is_quoted) {
      paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace flux::os
