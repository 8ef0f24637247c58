#pragma once

#include <span>
#include <string>
#include <string_view>

namespace flux::manifests {

// The sentence that follows the refusal of `given`: the choice that it most looks like a slip for,
// or else all of them.
std::string Suggest(std::string_view given, std::span<const std::string_view> choices);

}  // namespace flux::manifests
