// Turns the resource's attributes, its private state and the provider's Git settings into plain
// structs, which have no null or unknown values.
#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/source/git_settings.h"
#include "internal/tf/resource.h"
#include "provider/common/private_state.h"

namespace flux::provider {

// What `change` asks for. Its configuration must be known.
Result<lifecycle::Spec> ToBootstrapSpec(const tf::Change& change, const PrivateState& private_state,
                                        const source::GitSettings& git);

// What the last successful operation left, according to `state`.
Result<lifecycle::PriorState> ToBootstrapPriorState(const tf::Value& state,
                                                    const PrivateState& private_state,
                                                    const source::GitSettings& git);

}  // namespace flux::provider
