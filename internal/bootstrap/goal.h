// The state that Flux will keep the cluster in, and that we therefore put it in.
#pragma once

#include "internal/bootstrap/build.h"
#include "internal/bootstrap/followed_ref.h"

namespace flux::bootstrap {

struct Goal {
  // How the followed ref stands to the files on our branch.
  enum class Standing : uint8_t {
    kSame,        // it builds the same objects, or cannot be read from here
    kDifferent,   // it holds another Flux, which `build` then is
    kRedirected,  // the same, but that Flux follows something else again
    kAbsent,      // it holds no Flux
  };

  FollowedRef followed;
  Standing standing = Standing::kSame;
  FluxBuild build;
  // What our own branch builds, if `build` is something else.
  std::optional<FluxBuild> ours;
  // Of what our own branch builds.
  ObjectDigests digests;

  // Whether the root's sourceRef names something other than Flux's own GitRepository.
  bool follows_other_source() const {
    return cluster::SourceOf(build.root()) != cluster::SourceRef(build.namespace_name);
  }
};

// `ours` is what our branch holds, or will hold. Warns where the followed ref holds something else.
Result<Goal> FindGoal(const Task& task, const Repository& repository, const Spec& spec,
                      const git::Snapshot& ours);

}  // namespace flux::bootstrap
