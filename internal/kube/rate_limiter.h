#pragma once

#include <mutex>

#include "internal/base/context.h"
#include "internal/kube/options.h"

namespace flux::kube {

// A token bucket that serves its callers in order. Safe to share between threads.
class RateLimiter {
 public:
  // Both of the limit's numbers must be positive.
  explicit RateLimiter(RateLimit limit);

  // Waits for a token. The only error is the end of the context, in the context's own words.
  Status Acquire(const Context& context);

 private:
  const Duration interval_;  // to earn one token
  const Duration capacity_;  // to earn a bucketful
  std::mutex mutex_;
  TimePoint full_at_{};
};

}  // namespace flux::kube
