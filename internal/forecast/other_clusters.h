// What a commit does to the other clusters that follow the same branch.
#pragma once

#include <optional>
#include <string>

#include "internal/base/result.h"
#include "internal/forecast/flux_build.h"
#include "internal/source/revision.h"

namespace flux::forecast {

struct OtherCluster {
  std::string flux_directory;
  std::string path;  // what its root Kustomization builds
};

// The first other cluster whose root Kustomization would build something else, or fail to build,
// once Flux's files are in `flux_directory`, as they are in `after`.
Result<std::optional<OtherCluster>> FindAffectedCluster(const BuildContext& building,
                                                        const std::string& flux_directory,
                                                        const source::Branch& before,
                                                        const source::Revision& after);

}  // namespace flux::forecast
