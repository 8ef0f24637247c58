#include "internal/base/duration.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {

void Durations(std::string_view input) {
  if (const Result<Duration> duration = ParseDuration(input)) {
    Require(ParseDuration(FormatDuration(*duration)) == *duration, "a duration reads back");
  }
  if (const Result<WallTime> time = ParseTimestamp(input)) {
    Require(ParseTimestamp(FormatTimestamp(*time, 9)) == *time, "a timestamp reads back");
  }
}

}  // namespace flux::fuzz
