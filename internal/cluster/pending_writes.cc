#include "internal/cluster/pending_writes.h"

#include "internal/manifests/objects.h"

namespace flux::cluster {
namespace {

// Without these objects there would be no Flux to apply anything.
bool IsEssential(const Node& object, const Node& root) {
  return IsPartOfFlux(object) || IsSyncObject(ObjectRef::Of(object), NameOf(root));
}

}  // namespace

bool MayApplyDirectly(const Node& built, const Node& live, const Node& root) {
  if (manifests::IsSopsEncrypted(built)) return false;
  if (live.is_null() && IsEssential(built, root)) return true;
  if (manifests::SubstitutesVariables(root) && manifests::NeedsSubstitution(built)) return false;
  const manifests::Directives asked = manifests::DirectivesOf(built);
  if (live.is_null()) return !asked.skip;
  return !asked.skip && !asked.if_not_present && !manifests::DirectivesOf(live).skip;
}

}  // namespace flux::cluster
