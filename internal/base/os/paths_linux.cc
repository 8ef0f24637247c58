#include "internal/base/environment.h"
#include "internal/base/os/paths.h"

namespace flux::os {

std::string UserCacheDirectory() {
  if (std::string chosen = GetEnv("XDG_CACHE_HOME"); !chosen.empty()) return chosen;
  const std::string home = HomeDirectory();
  return home.empty() ? "" : home + "/.cache";
}

}  // namespace flux::os
