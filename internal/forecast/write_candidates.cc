#include "internal/forecast/write_candidates.h"

#include <algorithm>

#include "internal/cluster/suspension.h"
#include "internal/forecast/move.h"
#include "internal/kube/builtin_types.h"

namespace flux::forecast {
namespace {

using cluster::LiveObjects;

// The form of `built` that the provider may apply, or null. Only Flux substitutes variables, but a
// controller that is down cannot repair itself, so the forecast's substitution then stands in. That
// is never done with variables from a Secret, whose values an error could quote.
const Node* ApplicableForm(const Node& built, const Node& live, const Node& root,
                           const Forecast& forecast) {
  if (cluster::MayApplyDirectly(built, live, root)) return &built;
  Node without_variables = root;
  without_variables.Ensure("spec").Erase("postBuild");
  const KustomizationForecast* of_root = forecast.Find(ObjectRef::Of(root));
  const auto is_secret = [](const Node& from) { return from["kind"].AsString() == "Secret"; };
  const bool is_down = cluster::IsController(built) && live["status"]["readyReplicas"].AsInt() == 0;
  if (!is_down || !cluster::MayApplyDirectly(built, live, without_variables) ||
      of_root == nullptr || of_root->unknown || !of_root->unset_variables.empty() ||
      std::ranges::any_of(root["spec"]["postBuild"]["substituteFrom"].items(), is_secret)) {
    return nullptr;
  }
  const Node& substituted = cluster::FindObject(forecast.declared, ObjectRef::Of(built));
  return substituted.is_null() ? nullptr : &substituted;
}

// A source may hold a minor part of a Flux that is not self-managed, most often its Namespace. The
// provider and the Kustomization would then undo each other's writes.
bool IsLeftToFlux(const Node& live, const Forecast& forecast) {
  const KustomizationForecast* applier = forecast.Find(cluster::AppliedBy(live));
  if (applier == nullptr) return false;
  const ObjectRef ref = ObjectRef::Of(live);
  return applier->unknown ? ref.kind == "Namespace"
                          : cluster::ContainsObject(applier->objects, ref);
}

}  // namespace

std::vector<WriteCandidate> ListWriteCandidates(const PlannedChange& change,
                                                const cluster::Installation& installation,
                                                const Forecast& after, const LiveObjects& live) {
  const FluxBuild& build = change.desired.build;
  const Node& root = build.root();
  const Node& source = build.source();
  const bool knows_before = change.former.build && change.desired.followed.is_our_branch;
  const bool is_move = IsMove(installation, build);
  // While the root stays suspended by hand, a fix made by hand survives in the objects that the
  // commit does not touch.
  const bool keeps_drift = knows_before && !change.commit.changes.empty() &&
                           root["spec"]["suspend"].is_null() &&
                           cluster::WasStoppedByHand(installation.root);

  std::vector<WriteCandidate> candidates;
  for (const Node& built : build.objects) {
    const ObjectRef ref = ObjectRef::Of(built);
    const Node& found = cluster::FindObject(live, ref);
    const Node* applicable = ApplicableForm(built, found, build.applier(), after);
    if (applicable == nullptr || (!build.is_self_managed && IsLeftToFlux(found, after))) continue;
    const bool moves = is_move && (&built == &root || &built == &source);
    const bool changes =
        knows_before && cluster::FindObject(change.former.build->objects, ref) != built;
    if (keeps_drift && !moves && !changes && !found.is_null() && !cluster::IsStopped(found))
      continue;
    candidates.push_back(
        {{applicable, &found, /*needs_dry_run=*/changes && kube::HasBuiltinType(ref)},
         moves || changes || !knows_before});
  }
  return candidates;
}

ObjectRefs FindVariableSources(const Node& root, const Forecast& forecast) {
  ObjectRefs sources;
  const auto add = [&](const Node& kustomization) {
    for (const Node& from : kustomization["spec"]["postBuild"]["substituteFrom"].items())
      sources.insert({"v1", from["kind"].AsString(), ObjectRef::Of(kustomization).ns,
                      from["name"].AsString()});
  };
  add(root);
  for (const auto& [ref, each] : forecast.kustomizations) add(each.kustomization);
  return sources;
}

}  // namespace flux::forecast
