// Describing drift: how Git and the cluster differ from what the last apply left. Each description
// is one sentence, and holds no secret.
#pragma once

#include <string>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/pending_writes.h"
#include "internal/forecast/desired_state.h"
#include "internal/manifests/file_record.h"
#include "internal/source/revision.h"

namespace flux::checks {

// The recorded files that `branch` lacks or has changed. `skipped` is the path of one that does not
// count, or "".
Result<std::vector<std::string>> DescribeEditsInGit(const manifests::FileRecord& record,
                                                    const source::Branch& branch,
                                                    std::string_view skipped);

struct ObjectDrift {
  std::vector<std::string> absent;  // describes the objects that are missing or being deleted
  // The objects that may have been edited. The pointers are into FindObjectDrift()'s arguments.
  std::vector<cluster::Counterparts> to_compare;
};

// Looks at the desired objects that an apply could repair. `live` has those that exist.
ObjectDrift FindObjectDrift(const forecast::DesiredState& desired,
                            const cluster::LiveObjects& live);

// For a Flux whose files Git owns: describes only the missing objects without which it cannot sync.
// It applies any other difference by itself.
std::vector<std::string> DescribeMissingEssentials(const forecast::FluxBuild& build,
                                                   const cluster::LiveObjects& live);

struct PruneLabelDrift {
  std::vector<std::string> lost;  // describes the prune labels that have been removed
  // Objects that the root Kustomization lists as owned, and that no longer are. Each is drift if it
  // still exists.
  std::vector<kube::ObjectRef> former;
};

// An installation that has never had prune labels has no owner labels either, and has no such
// drift.
PruneLabelDrift FindPruneLabelDrift(const forecast::DesiredState& desired,
                                    const manifests::RecordedFiles& files,
                                    const cluster::LiveObjects& live);

// For a Flux that is not self-managed: describes lost prune labels, objects that are no longer
// wanted, and a root Kustomization that has begun to apply Flux. `parts` is what
// cluster::ReadUsualParts() gave.
std::vector<std::string> DescribeOwnershipDrift(const forecast::FluxBuild& build,
                                                const cluster::LiveObjects& parts,
                                                bool has_prune_labels);

// Warns of controllers and sync objects among `live` that are failing, which no apply could repair.
Warnings WarnOfFailures(const cluster::LiveObjects& live, const std::string& namespace_name);

}  // namespace flux::checks
