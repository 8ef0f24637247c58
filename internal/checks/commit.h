// Refusals and warnings about what the provider itself would write to Git.
#pragma once

#include <span>
#include <string>

#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/base/warning.h"
#include "internal/cluster/objects.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/planned_change.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/revision.h"

namespace flux::checks {

// Refuses changes at or below a symbolic link in `tip`, since Flux leaves links out of its
// artifact.
Status CheckNoLinkIsInTheWay(const source::Revision& tip, const FileChanges& changes);

// Refuses a new file whose name source-controller cannot check out or archive. That would stop
// every cluster that follows the branch.
Status CheckFluxCanFetchNewFiles(const source::Revision& tip, const FileChanges& changes);

// Refuses a commit that would put a secret, or one of the provider's `credentials`, in Git.
// `previous` is the last applied spec, and is null for a create.
Status CheckCommitHasNoSecret(const forecast::PlannedChange& change,
                              const manifests::FilesSpec& spec,
                              const manifests::FilesSpec* previous,
                              std::span<const Secret> credentials);

// Refuses to create Flux's directory where another cluster's root Kustomization would build it.
Status CheckNoOtherClusterBuilds(const forecast::BuildContext& building,
                                 const forecast::PlannedCommit& commit,
                                 const manifests::FilesSpec& spec);

// Warns of each file in which the commit overwrites someone's edit. `recorded` is empty for a
// create.
Result<Warnings> WarnOfOverwrittenEdits(const forecast::PlannedCommit& commit,
                                        const manifests::FilesSpec& spec,
                                        const manifests::RecordedFiles& recorded);

// Warns of additional files that no Kustomization reads, if the commit writes them or the
// kustomization.yaml that should list them. `after` is the forecast for the change.
Result<Warnings> WarnOfUnlistedAdditionalFiles(const forecast::BuildContext& building,
                                               const forecast::PlannedCommit& commit,
                                               const manifests::FilesSpec& spec,
                                               const forecast::Forecast& after);

// Says that Flux's files stay in `directory`, because removing them would prune the `stranded`
// objects.
Warnings WarnOfStrandedObjects(const std::string& directory, const cluster::ObjectRefs& stranded);

}  // namespace flux::checks
