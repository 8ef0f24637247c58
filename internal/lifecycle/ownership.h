// Whether the cluster and the Flux in it are the resource's own, and taking them as its own.
// cluster/claim.h says what a claim is.
#pragma once

#include <string>

#include "internal/base/file_view.h"
#include "internal/checks/identity.h"
#include "internal/cluster/installation.h"
#include "internal/forecast/flux_build.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

struct Recognition {
  checks::Ownership ownership = checks::Ownership::kOurs;
  checks::FoundFlux found;
  checks::Identity identity;  // the resource's, in this cluster; a create has no owner ID yet
  std::string sync_digest;    // for cluster::Claim::moved_from

  bool is_our_cluster() const {
    return ownership == checks::Ownership::kOurs || ownership == checks::Ownership::kTakenOver;
  }
};

// `wanted` is what the configuration builds, and `tip` has the files of the provider's branch.
// Either may be null, and `prior` is null for a create.
Result<Recognition> Recognize(const Operation& operation, const Spec& spec, const PriorState* prior,
                              const cluster::Installation& installation,
                              const forecast::FluxBuild* wanted, const FileView* tip);

// The prior state's record, with the URL and branch that were last applied even if it lacks them.
Result<InstallationRecord> CompleteRecord(const PriorState& prior,
                                          const cluster::Installation& installation);

// Claims the Flux that `build` describes, and returns the resource's identity. A create draws a new
// owner ID. kConflict if another run has claimed that Flux since `recognition` was made.
Result<checks::Identity> TakeClaim(const Operation& operation,
                                   const cluster::Installation& installation,
                                   const Recognition& recognition,
                                   const forecast::FluxBuild& build);

// For a failed create, which leaves no state: gives the installation back to its former owner, if
// it had one. This is tried even if the operation was cancelled.
void GiveClaimBack(const Operation& operation, const Recognition& recognition,
                   const checks::Identity& identity);

}  // namespace flux::lifecycle
