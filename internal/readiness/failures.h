// Which of Flux's failures clear by themselves, and which need someone.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "internal/base/clock.h"

namespace flux::readiness {

enum class Cause : uint8_t {
  kUnknown,
  kNetwork,       // DNS, a refused or dropped connection, a server's 5xx
  kCredentials,   // refused or unusable; a new key may take some seconds to be accepted
  kMissingInput,  // a Secret or a cloud's grant, which something else may take minutes to create
  kMissingRef,    // a branch, tag or commit, which a mirror may get a moment late
  kSignature,     // an artifact's, which a pipeline may push some seconds after the artifact
  kContent,       // what is in Git does not build or verify
  kRejected,      // the API server finds an object invalid, perhaps only until its CRD is upgraded
};

// From the reason and the message of a Ready condition that is False.
Cause CauseOf(std::string_view reason, std::string_view message);

// How long such a failure has to last to end a wait. Empty if it is waited out.
std::optional<Duration> PatienceFor(Cause cause);

}  // namespace flux::readiness
