// Durations and timestamps in the spellings that Go programs read and write.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/clock.h"
#include "internal/base/result.h"

namespace flux {

// Reads "300ms", "1.5h", "-2h45m" or "0". The units are ns, us (or µs), ms, s, m and h.
Result<Duration> ParseDuration(std::string_view text);
// Go's canonical spelling: "1h0m0s", "1m30s", "1.5s", "25ms", "0s".
std::string FormatDuration(Duration duration);

// Reads RFC 3339, with any offset and fraction.
Result<WallTime> ParseTimestamp(std::string_view text);
// RFC 3339 in UTC, with exactly `fraction_digits` (0 to 9) after the seconds.
std::string FormatTimestamp(WallTime time, int fraction_digits = 0);

}  // namespace flux
