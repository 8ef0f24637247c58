// Pieces of errors and warnings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flux::bootstrap {

// One indented line for each of the first twenty items, and a count of the rest.
std::string Bullets(const std::vector<std::string>& items);

// A few of the lines that only one side has: "adds `a`, `b`; removes `c`".
std::string SummarizeEdit(std::string_view before, std::string_view after);

}  // namespace flux::bootstrap
