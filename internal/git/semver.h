// Choosing a Git tag by a range of semantic versions. See base/semver.h for the dialect.
#pragma once

#include <string>
#include <string_view>

#include "internal/git/remote.h"

namespace flux::git {

// The full name of the tag in `refs` with the highest version in `range`, such as ">=1.2 <2",
// "~1.4" or "1.x || 2.x". Tags that are not versions are ignored.
// Of versions that differ only in build metadata, the last by name is chosen.
// kInvalid if the range cannot be read; kNotFound if no tag is in it.
Result<std::string> HighestTagInRange(const Refs& refs, std::string_view range);

}  // namespace flux::git
