// Which release `version` stands for when it is unset or `latest`.
#pragma once

#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/manifests/files_spec.h"
#include "internal/tf/value.h"
#include "provider/common/private_state.h"

namespace flux::provider {

// Whether `attributes` ask for the newest release, which changes over time.
bool FollowsLatest(const tf::Value& attributes);

// The release that `state` has installed. It is `latest` only if the release cannot be found out.
std::string InstalledVersion(const tf::Value& state, const PrivateState& private_state);

// The embedded release, or the installed one if that is newer.
std::string VersionWhenUnset(const tf::Value& prior, const PrivateState& private_state);

// Replaces `latest` with the newest release's version, so that private state can record it.
Status ResolveLatest(const lifecycle::Operation& operation, manifests::ComponentsSpec& components);

// For a refresh: stores the newest release's version for the plans and the apply that follow. If
// the release server cannot be reached, that is a warning.
Status RememberLatest(const lifecycle::Operation& operation, const tf::Value& state,
                      PrivateState& private_state);

}  // namespace flux::provider
