// How long to keep trying a server, by what its failure means.
#pragma once

#include <cstdint>
#include <optional>

#include "internal/base/clock.h"

namespace flux::git {

enum class Outage : uint8_t {
  // Nothing has ever answered, so the address is probably wrong. Worth a few quick attempts.
  kUnreached,
  // The server is there, but fails or drops connections. Worth as long as a restart takes.
  kFaltering,
  // The server asks us to come back later. Worth all the time that the caller has.
  kBusy,
};

// Follows one run of failures.
class Patience {
 public:
  // Counts a failure, and says whether another attempt is worthwhile.
  bool AllowsAnother(Outage outage, TimePoint now);
  int failures() const { return failures_; }

 private:
  int failures_ = 0;
  std::optional<TimePoint> since_;  // the first failure since the server last asked us to wait
};

}  // namespace flux::git
