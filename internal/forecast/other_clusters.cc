#include "internal/forecast/other_clusters.h"

#include "internal/cluster/objects.h"
#include "internal/forecast/artifact.h"
#include "internal/forecast/found_syncs.h"
#include "internal/forecast/path_build.h"
#include "internal/forecast/root_build.h"
#include "internal/source/ref_choice.h"

namespace flux::forecast {

Result<std::optional<OtherCluster>> FindAffectedCluster(const BuildContext& building,
                                                        const std::string& flux_directory,
                                                        const source::Branch& before,
                                                        const source::Revision& after) {
  for (const auto& sync : TRY(FindOtherSyncs(building.context, *after.files, flux_directory))) {
    const auto& [other, source, root] = *sync;
    const Result<std::string> path = PathOf(root);
    if (root.is_null() || !path || !IsWithin(flux_directory, *path) ||
        !source::RefChoice::Of(source).IsBranch(before.name)) {
      continue;
    }
    const auto present = TRY(IfItBuilds(BuildPathAt(building, before.tip, source, root)));
    if (!present) continue;
    const auto next = TRY(IfItBuilds(BuildPathAt(building, after, source, root)));
    if (!next || cluster::RefsOf(*next) != cluster::RefsOf(*present))
      return OtherCluster{other, *path};
  }
  return std::nullopt;
}

}  // namespace flux::forecast
