// Whether one object is ready, from that object alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "internal/base/clock.h"
#include "internal/document/node.h"

namespace flux::readiness {

enum class State : uint8_t {
  kReady,
  kPending,    // on its way, or its status describes an earlier spec
  kFailing,    // the last attempt at its present spec failed
  kSuspended,  // nothing will happen until someone resumes it
};

struct ObjectStatus {
  State state = State::kReady;
  // Why it is not ready: "1 of 3 replicas are ready", "BuildFailed: ...".
  std::string message;
  // Set for a failure that someone must mend: how long it has to last to be believed.
  std::optional<Duration> patience;
};

// `object` is as the API server returns it, with its apiVersion and kind.
ObjectStatus StatusOf(const document::Node& object);

}  // namespace flux::readiness
