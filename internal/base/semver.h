// Choosing a tag by a range of semantic versions, in the dialect of Go's Masterminds/semver.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "internal/base/result.h"

namespace flux {

// Which tags count as versions. Each may start with "v".
enum class VersionSyntax : uint8_t {
  kStrict,   // MAJOR.MINOR.PATCH
  kLenient,  // also leading zeros, and fewer numbers in a tag with two dots: 2024.01.05, 1.2-rc.1
};

// The tag with the highest version in `range`, such as ">=1.2 <2", "~1.4" or "1.x || 2.x". Tags
// that are not versions are ignored. Of equal versions, the last in `tags` is chosen.
// kInvalid if the range cannot be read; kNotFound if no tag is in it.
Result<std::string_view> HighestVersionInRange(std::span<const std::string_view> tags,
                                               std::string_view range, VersionSyntax syntax);

}  // namespace flux
