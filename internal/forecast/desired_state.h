// The objects that Flux will keep itself at, and that the provider therefore applies, compares and
// waits for.
//
// Usually they are what the provider's branch builds. If a patch makes Flux follow another ref,
// they are what that ref builds: applying anything else would only make Flux undo it, and across
// Flux versions could leave CRDs that the older version cannot take back.
//
// For a Flux that is not self-managed, they are what the configuration builds.
#pragma once

#include <cstdint>
#include <optional>

#include "internal/cluster/objects.h"
#include "internal/forecast/flux_build.h"
#include "internal/source/revision.h"

namespace flux::forecast {

// How the ref that Flux follows agrees with Flux's files on the provider's branch.
enum class RefAgreement : uint8_t {
  kSame,        // the ref builds the same objects, or cannot be read from this machine
  kDifferent,   // the ref has other Flux files
  kRedirected,  // the ref has other Flux files, and their source follows yet another ref
  kAbsent,      // the ref has no Flux files that build
};

struct DesiredState {
  source::Followed followed;
  RefAgreement agreement = RefAgreement::kSame;
  FluxBuild build;
  // What the provider's branch builds, if that is not `build`.
  std::optional<FluxBuild> unmerged;
  ObjectDigests digests;  // of what the provider's branch builds

  const FluxBuild& of_our_branch() const { return unmerged ? *unmerged : build; }
  // Whether the root's sourceRef names something other than the root source.
  bool uses_other_source() const {
    return build.has_sync() && cluster::SourceOf(build.root()) != build.source_ref();
  }
  // Whether a healthy Flux is known to apply `build` by itself.
  bool is_applied_by_flux() const {
    return build.is_self_managed && followed.revision && !uses_other_source() &&
           (agreement == RefAgreement::kSame || agreement == RefAgreement::kDifferent);
  }
  // Whether the provider's commit awaits a merge, and the followed ref builds this object
  // meanwhile.
  bool KeepsUntilMerged(const ObjectRef& ref) const {
    return unmerged && !cluster::FindObject(build.objects, ref).is_null();
  }
};

// `ours` is the desired state as the provider's branch has it. `theirs` is what the followed ref
// builds, if it builds.
DesiredState DeferToFollowedRef(DesiredState ours, std::optional<FluxBuild> theirs);

}  // namespace flux::forecast
