#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flux::checks {

// A few of the lines that only one side has: "adds `a`, `b`; removes `c`".
std::string SummarizeEdit(std::string_view before, std::string_view after);

}  // namespace flux::checks
