// A create or an update, worked out in full before anything is written. The forecast and the checks
// are functions of it.
#pragma once

#include <optional>
#include <string>

#include "internal/base/file_view.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/suspension.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/flux_build.h"
#include "internal/manifests/file_record.h"
#include "internal/source/revision.h"

namespace flux::forecast {

// What the provider's branch must get.
struct PlannedCommit {
  source::Branch base;
  FileMap files;        // the files that the resource owns
  FileChanges changes;  // what `base` lacks
  // The changes that the provider makes itself. The delivery may leave all of them to someone else.
  FileChanges own_changes;
  source::Revision after;  // the tip of `base`, with `changes`
  // The kustomization.yaml that the commit replaces or removes was written by the provider.
  bool wrote_former_kustomization = false;

  bool has_nothing_to_deliver() const { return base.exists && changes.empty(); }
};

// Flux's files as the branch has them before the commit.
struct FormerFiles {
  // Both ends are the same unless the commit takes the files to another path.
  cluster::PathMove move;
  std::string directory;
  std::optional<FluxBuild> build;  // absent if the files do not build
  ObjectRefs owned;                // the resource's own objects, among those of `build`
};

struct PlannedChange {
  PlannedCommit commit;
  FormerFiles former;
  DesiredState desired;
  ObjectRefs owned;  // the resource's own objects, among the desired ones
  // The objects that the user asks to remove, by taking their files off the override's list.
  ObjectRefs delisted;
  // The cluster is not the one in state, so the former cluster's files stay in Git.
  bool is_new_cluster = false;

  const std::string& namespace_name() const { return desired.build.namespace_name; }
};

// For PlannedChange::owned. `listed` is what the live root Kustomization lists as owned. What the
// followed ref still builds stays owned until the commit has been merged into that ref.
ObjectRefs FindOwnedObjects(const DesiredState& desired, const FileMap& files,
                            const ObjectRefs& listed);

// For PlannedChange::owned, if Git owns Flux's files. A commit must then be able to remove a
// controller or a NetworkPolicy, so this leaves out those that Flux can sync without.
ObjectRefs FindEssentialObjects(const FluxBuild& build);

// For PlannedChange::delisted: the objects of the user's own files that `after` no longer reads at
// all. An object that a setting renames or moves is not among them.
ObjectRefs FindDelistedObjects(const FluxBuild& before, const FluxBuild& after,
                               const manifests::RecordedFiles& recorded);

}  // namespace flux::forecast
