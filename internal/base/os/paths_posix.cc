#include "internal/base/environment.h"
#include "internal/base/os/paths.h"
#include "internal/base/strings.h"

namespace flux::os {

std::string HomeDirectory() { return GetEnv("HOME"); }

std::vector<std::string> TemporaryDirectories() {
  const std::string chosen = GetEnv("TMPDIR");
  if (chosen.empty()) return {"/tmp"};
  return {chosen, "/tmp"};
}

std::vector<std::string> SplitPathList(std::string_view list) {
  std::vector<std::string> paths;
  for (const std::string_view path : Split(list, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace flux::os
