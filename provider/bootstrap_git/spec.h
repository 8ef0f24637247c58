// Turns the resource's attributes, its private state and the provider's Git settings into plain
// structs, which have no null or unknown values.
#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/source/git_settings.h"
#include "internal/tf/resource.h"
#include "provider/bootstrap_git/private_state.h"

namespace flux::provider {

// What `change` asks for. Its configuration must be known. A version of `latest` stays `latest`
// unless private state or the prior files say which release that is.
Result<lifecycle::Spec> ToSpec(const tf::Change& change, const PrivateState& private_state,
                               const source::GitSettings& git);

// What the last successful operation left, according to `state`.
Result<lifecycle::PriorState> ToPriorState(const tf::Value& state,
                                           const PrivateState& private_state,
                                           const source::GitSettings& git);

}  // namespace flux::provider
