// Describes an edit to a file in one line, for drift and warnings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flux::checks {

// Lists the first few lines that the edit adds and removes: "adds `a`, `b`; removes `c`".
// Indentation and order are ignored.
std::string SummarizeEdit(std::string_view before, std::string_view after);

}  // namespace flux::checks
