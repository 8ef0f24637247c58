#pragma once

#include <atomic>

#include "internal/base/clock.h"

namespace flux::test {

// Time that moves only when someone sleeps, or by Advance().
class FakeClock final : public Clock {
 public:
  TimePoint Now() const override { return TimePoint(elapsed()); }
  WallTime WallNow() const override {
    return WallTime(std::chrono::seconds(1'800'000'000)) +
           std::chrono::floor<WallTime::duration>(elapsed());
  }

  void SleepUntil(TimePoint until, const std::stop_token& stop) const override {
    const Duration target = until.time_since_epoch();
    Duration now = elapsed();
    while (!stop.stop_requested() && now < target && !elapsed_.compare_exchange_weak(now, target)) {
    }
  }

  void Advance(Duration duration) { SleepUntil(Now() + duration, {}); }
  Duration elapsed() const { return elapsed_.load(); }

 private:
  mutable std::atomic<Duration> elapsed_{};
};

}  // namespace flux::test
