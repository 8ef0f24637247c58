// Pieces of errors and warnings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"

namespace flux::checks {

// A change that must not be made. Any other error code means that something could not be found
// out, or could not be finished.
inline std::unexpected<Error> Refuse(std::string summary, std::string detail) {
  return std::unexpected(Error{ErrorCode::kInvalid, std::move(detail), std::move(summary)});
}

// One indented line for each of the first twenty items, and a count of the rest.
std::string Bullets(const std::vector<std::string>& items);

// A few of the lines that only one side has: "adds `a`, `b`; removes `c`".
std::string SummarizeEdit(std::string_view before, std::string_view after);

}  // namespace flux::checks
