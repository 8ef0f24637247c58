// Turns the resource's attributes, its private state and the provider's Git settings into plain
// structs, which have no null or unknown values.
#pragma once

#include "internal/tf/resource.h"
#include "provider/bootstrap_git/private_state.h"

namespace flux::provider {

// What `change` asks for. Its configuration must be known. A version of `latest` stays `latest`
// unless private state or the prior files say which release that is.
Result<bootstrap::Spec> ToSpec(const tf::Change& change, const PrivateState& private_state,
                               const bootstrap::GitSettings& git);

// What the last successful operation left, according to `state`.
Result<bootstrap::Record> ToRecord(const tf::Value& state, const PrivateState& private_state,
                                   const bootstrap::GitSettings& git);

}  // namespace flux::provider
