#include "internal/git/semver.h"

#include <vector>

#include "internal/base/semver.h"
#include "internal/base/strings.h"

namespace flux::git {

Result<std::string> HighestTagInRange(const Refs& refs, std::string_view range) {
  constexpr std::string_view kTagPrefix = "refs/tags/";
  std::vector<std::string_view> tags;
  for (const auto& [ref, commit] : refs) {
    if (std::string_view tag = ref; ConsumePrefix(tag, kTagPrefix)) tags.push_back(tag);
  }
  const std::string_view highest = TRY(HighestVersionInRange(tags, range));
  return fmt::format("{}{}", kTagPrefix, highest);
}

}  // namespace flux::git
