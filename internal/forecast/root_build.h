// Building the root Kustomization's whole path, for its effect on Flux's own objects.
#pragma once

#include <vector>

#include "internal/base/result.h"
#include "internal/cluster/objects.h"
#include "internal/forecast/flux_build.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/revision.h"

namespace flux::forecast {

// BuildPath() of `kustomization`, from the artifact that the source object `source` makes of
// `revision`.
Result<std::vector<Node>> BuildPathAt(const BuildContext& building,
                                      const source::Revision& revision, const Node& source,
                                      const Node& kustomization,
                                      std::string_view only_resource = "");

// Flux builds the root's whole path, where a kustomization further up, or the root's own settings,
// may change or delete Flux's objects. This returns `build` with the same changes, so that the
// provider and Flux never undo each other's writes.
Result<FluxBuild> WithChangesFromPath(const BuildContext& building,
                                      const source::Revision& revision, FluxBuild build);

// BuildFlux(), followed by WithChangesFromPath().
Result<FluxBuild> BuildFluxAsRootDoes(const BuildContext& building,
                                      const source::Revision& revision,
                                      const manifests::FilesSpec& spec);

// The objects that a Flux which still syncs `build`'s path would prune when the repository goes
// from `before` to `after`, where `build`'s files are gone. The `owned` objects have the prune
// label, and are safe. The rest are the user's, and came in through kustomization.yaml.
Result<ObjectRefs> FindStrandedObjects(const BuildContext& building, const FluxBuild& build,
                                       const ObjectRefs& owned, const source::Revision& before,
                                       const source::Revision& after);

}  // namespace flux::forecast
