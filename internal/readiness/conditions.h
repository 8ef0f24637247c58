// Reading status.conditions.
#pragma once

#include <string>
#include <string_view>

#include "internal/document/node.h"

namespace flux::readiness {

// A view into an object. A condition that is absent has every field empty.
struct Condition {
  std::string_view status;
  std::string_view reason;
  std::string_view message;
  std::string_view since;  // lastTransitionTime
  bool stale = false;      // it says that it describes an earlier generation

  bool is_true() const { return status == "True"; }
  bool is_false() const { return status == "False"; }
  // "reason: message", or whichever of the two there is.
  std::string Text() const;
};

Condition ConditionOf(const document::Node& object, std::string_view type);

// Whether status.observedGeneration is there, and differs from the object's generation.
bool IsUnobserved(const document::Node& object);

// Whether a Flux controller is at work on the object now, as opposed to having failed and stopped.
bool IsBeingReconciled(const document::Node& object);

// Whether a Kustomization has applied its objects, and holds a worker while it waits for them.
bool IsCheckingHealth(const document::Node& kustomization);

}  // namespace flux::readiness
