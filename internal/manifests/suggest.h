#pragma once

#include <span>
#include <string>
#include <string_view>

namespace flux::manifests {

// The sentence that follows the refusal of `given`: the choice that it most looks like a slip for,
// or else all of them.
std::string Suggest(std::string_view given, std::span<const std::string_view> choices);

// The name among `existing` that `given` is most likely a typing error for, or "". Unlike
// Suggest(), this allows that `given` may be right: names of one series, such as "prod-1" and
// "prod-2" or "prod-eu" and "prod-us", are not slips for each other. A short name is allowed fewer
// than `max_edits`.
std::string FindSlip(std::string_view given, std::span<const std::string> existing,
                     size_t max_edits);

}  // namespace flux::manifests
