// All that reads state written by the Go provider, fluxcd/flux. That state has the same schema
// version as ours, but no private data, no `objects` and no `drift`.
#pragma once

#include <optional>
#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/manifests/files_spec.h"
#include "internal/tf/value.h"
#include "provider/common/private_state.h"

namespace flux::provider {

// Gives the Go provider's state an empty `drift`, and cleans the keys of `repository_files`, which
// have backslashes on Windows and start with a slash if `path` does. Our own state is unchanged.
tf::Value UpgradeGoState(tf::Value state);

// Whether Terraform has dropped private data that this provider stored. The Go provider's state
// also lacks private data, but never had any.
bool PrivateStateWasDropped(const tf::Value& state, const PrivateState& private_state);

// With version = "latest", the Go provider stores no release. This finds the release from the
// gotk-components.yaml in `state`, which works for the releases whose images this provider knows.
std::optional<std::string> VersionInGoState(const tf::Value& state);

// For any other release: whether the gotk-components.yaml in `state` is what the Go provider
// renders from the release that `spec` names. It writes `latest` wherever we write the version.
Result<bool> GoStateHoldsRelease(const lifecycle::Operation& operation,
                                 const manifests::FilesSpec& spec, const tf::Value& state);

}  // namespace flux::provider
