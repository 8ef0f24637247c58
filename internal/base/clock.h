// Time, behind a seam so that waits can be tested without waiting.
#pragma once

#include <chrono>
#include <stop_token>

namespace flux {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::steady_clock::time_point;
using WallTime = std::chrono::system_clock::time_point;

// Implementations are safe to share between threads.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual TimePoint Now() const = 0;
  // The date, for timestamps and expiry. Deadlines use Now().
  virtual WallTime WallNow() const = 0;
  // Returns at `until`, or as soon as `stop` is requested.
  virtual void SleepUntil(TimePoint until, const std::stop_token& stop) const = 0;
};

const Clock& SystemClock();

}  // namespace flux
