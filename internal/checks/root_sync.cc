#include "internal/checks/root_sync.h"

#include "internal/cluster/objects.h"
#include "internal/cluster/pending_writes.h"
#include "internal/forecast/move.h"
#include "internal/forecast/root_build.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;

std::unexpected<Error> CannotMove(const Node& object, std::string_view why) {
  return Refuse("Flux cannot be moved",
                fmt::format("Flux must be pointed at another URL, ref, path or Secret, but {} {}",
                            ObjectRef::Of(object).ToString(), why));
}

}  // namespace

Status CheckMayMove(const cluster::Installation& installation, const forecast::FluxBuild& build) {
  if (!forecast::Repoints(installation, build)) return {};
  constexpr std::string_view kLeftAlone =
      "is not the provider's to change: a kustomize.toolkit.fluxcd.io/reconcile or /ssa label or "
      "annotation protects it, or it holds variables that only Flux can substitute. Remove those "
      "first.";

  const Node& source = installation.source;
  const Node& root = installation.root;
  if (forecast::SourceMoves(source, build) &&
      !cluster::MayApplyDirectly(build.source(), source, build.applier())) {
    return CannotMove(source, kLeftAlone);
  }
  if (forecast::RootMoves(root, build) &&
      !cluster::MayApplyDirectly(build.root(), root, build.applier())) {
    return CannotMove(root, kLeftAlone);
  }
  if (source["spec"]["suspend"].AsBool()) {
    return CannotMove(source, "is suspended, and would fetch nothing. Resume it first.");
  }
  return {};
}

Result<Warnings> CheckPathStillBuilds(const forecast::BuildContext& building,
                                      const forecast::PlannedChange& change,
                                      const cluster::Installation& installation,
                                      const forecast::Forecast& after) {
  const forecast::DesiredState& desired = change.desired;
  const std::optional<Error>& fault =
      after.Find(cluster::RootRef(change.namespace_name()))->unknown;
  if (!fault || fault->code != ErrorCode::kInvalid ||
      desired.agreement == forecast::RefAgreement::kAbsent)
    return {};
  const std::string& path = desired.build.root()["spec"]["path"].AsString();
  const forecast::FluxBuild& former = change.former.build ? *change.former.build : desired.build;
  if (desired.followed.is_our_branch && !change.commit.changes.empty() &&
      !forecast::IsMove(installation, desired.build) &&
      forecast::BuildPathAt(building, change.commit.base.tip, former.source(), former.root())) {
    return Refuse(
        "The change would break the sync",
        fmt::format("Flux builds all of {}, which builds now and would not after this change: {}",
                    path, fault->message));
  }
  return Warnings{{"The synced path does not build",
                   fmt::format("Flux builds all of {}, which fails on this machine: {}", path,
                               fault->message)}};
}

Status CheckStillManagesItself(const forecast::DesiredState& desired,
                               const cluster::Installation& installation,
                               const forecast::ForecastPair& sync) {
  const ObjectRef root = cluster::RootRef(desired.build.namespace_name);
  const forecast::KustomizationForecast* before = sync.before.Find(root);
  if (before == nullptr || cluster::InventoryOf(installation.root).empty() ||
      !forecast::Repoints(installation, desired.build) || desired.uses_other_source())
    return {};
  const forecast::KustomizationForecast& after = *sync.after.Find(root);
  const bool lacks_path = after.unknown && after.unknown->code == ErrorCode::kNotFound;
  const bool loses_root =
      !after.unknown && !after.objects.contains(root) && before->objects.contains(root);
  if (!lacks_path && !loses_root) return {};
  return Refuse("Flux would no longer manage itself",
                fmt::format("Flux is running, and would follow {} at {}, which does not build {}. "
                            "Make sure that this path includes Flux's own directory, whole.",
                            desired.build.root()["spec"]["path"].AsString(),
                            desired.followed.description, root.ToString()));
}

}  // namespace flux::checks
