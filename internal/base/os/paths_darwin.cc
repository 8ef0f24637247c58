#include "internal/base/os/paths.h"

namespace flux::os {

std::string UserCacheDirectory() {
  const std::string home = HomeDirectory();
  return home.empty() ? "" : home + "/Library/Caches";
}

}  // namespace flux::os
