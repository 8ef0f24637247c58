// Choosing among a repository's tags, as source-controller does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/oci/registry.h"

namespace flux::oci {

// Whether `text` has the form of a tag, and so is safe in a URL.
bool IsTag(std::string_view text);

// The tag with the highest version in `ref.semver`, of those that pass `ref.semver_filter`. Of
// equal versions, such as 1.0.0 and v1.0.0, the first is chosen. A tag cannot hold "+", so Helm
// writes "_" for it; that applies only if `layer_media_type` is a Helm chart's.
// kInvalid if the range or the filter cannot be read; kNotFound if no tag matches.
Result<std::string> ChooseTag(std::vector<std::string> tags, const RefChoice& ref,
                              std::string_view layer_media_type);

}  // namespace flux::oci
