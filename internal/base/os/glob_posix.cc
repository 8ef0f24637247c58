#include <fnmatch.h>

#include "internal/base/os/glob.h"

namespace flux::os {

bool MatchesGlob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace flux::os
