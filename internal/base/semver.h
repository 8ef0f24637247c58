// Choosing a tag by a range of semantic versions, in the dialect of Go's Masterminds/semver.
#pragma once

#include <span>
#include <string_view>

#include "internal/base/result.h"

namespace flux {

// The tag with the highest version in `range`, such as ">=1.2 <2", "~1.4" or "1.x || 2.x". As in
// Flux, a tag is a version only if it has two dots, and it may have a "v" or leading zeros: v1.2.3,
// 2024.01.05, 1.2-rc.1. Of equal versions, the last in `tags` is chosen.
// kInvalid if the range cannot be read; kNotFound if no tag is in it.
Result<std::string_view> HighestVersionInRange(std::span<const std::string_view> tags,
                                               std::string_view range);

}  // namespace flux
