#include "internal/forecast/desired_state.h"

#include <utility>

#include "internal/source/ref_choice.h"

namespace flux::forecast {

DesiredState DeferToFollowedRef(DesiredState ours, std::optional<FluxBuild> theirs) {
  DesiredState desired = std::move(ours);
  if (!theirs) {
    desired.agreement = RefAgreement::kAbsent;
    return desired;
  }
  if (theirs->objects == desired.build.objects) return desired;
  desired.agreement = RefAgreement::kDifferent;
  if (!source::FollowSameRef(theirs->source(), desired.build.source())) {
    desired.agreement = RefAgreement::kRedirected;
    for (Node& object : theirs->objects) {
      if (ObjectRef::Of(object) == cluster::SourceRef(theirs->namespace_name))
        object = desired.build.source();
    }
  }
  theirs->warnings = std::move(desired.build.warnings);
  desired.unmerged = std::exchange(desired.build, *std::move(theirs));
  return desired;
}

}  // namespace flux::forecast
