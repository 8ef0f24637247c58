// The one loop behind every wait.
#pragma once

#include <functional>
#include <string>

#include "internal/base/context.h"

namespace flux::readiness {

struct PollSettings {
  Duration min_interval = std::chrono::milliseconds(25);
  Duration max_interval = std::chrono::seconds(2);
};

// What one look at the cluster found.
struct Round {
  // What is still awaited, to follow "waiting for": "2 pods to stop". Empty ends the wait.
  std::string missing;
  // Whether something that was awaited has happened, so that more is likely to follow soon.
  bool progressed = false;
};

// Calls `look` at once, and then at jittered intervals that grow from the shortest to the longest,
// until nothing is missing. Progress shortens the interval again. A slow look is followed by a
// pause of nearly its own length, so a large wait does not keep the API server busy.
//
// kUnavailable from `look` is ridden out, and so are some seconds of refusals in the middle of a
// wait. Any other error ends it. When the context ends, the error has its code and reads "timed out
// after 5m0s waiting for `missing`", with the last failure of the API if that hid the cluster.
Status Poll(const Context& context, const PollSettings& settings,
            const std::function<Result<Round>()>& look);

}  // namespace flux::readiness
