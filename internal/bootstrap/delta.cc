#include "internal/bootstrap/delta.h"

#include <algorithm>

#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/move.h"
#include "internal/checks/pauses.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/suspension.h"
#include "internal/kube/lenient_apply.h"
#include "internal/kube/permissions.h"
#include "internal/manifests/objects.h"

namespace flux::bootstrap {
namespace {

bool SecretMayBeForeign(const Request& request, const Proposal& proposal) {
  const Record* previous = request.previous;
  return previous == nullptr || proposal.is_new_cluster || previous->provenance.secret_is_foreign ||
         previous->spec.files.sync.secret_name != request.spec.files.sync.secret_name;
}

// Why the API server would refuse the object even if it were new.
Result<std::optional<Error>> FindFaultOfItsOwn(const Task& task, Node built) {
  built.Ensure({"metadata", "name"}) = "flux-dry-run";
  const Result<kube::Applied> tried = kube::ApplyKnownFields(
      task.context, task.cluster(), std::move(built),
      {.manager = cluster::kKustomizeController, .dry_run = true, .metadata_only = true});
  TRY(task.context.Check());
  return tried ? std::nullopt : std::optional(tried.error());
}

// Flux deletes a forced object whatever is wrong with it, so it must be one that can be made again.
Status CheckIsAccepted(const Task& task, const Error& rejection, const Node& root,
                       PendingObject& object) {
  // The same change may bring a custom kind's new schema.
  if (!kube::HasBuiltinType(object.ref())) return {};
  const bool is_forced = root["spec"]["force"].AsBool() ||
                         manifests::DirectivesOf(object.built).force ||
                         manifests::DirectivesOf(object.live).force;
  const std::optional<Error> fault = TRY(FindFaultOfItsOwn(task, object.built));
  const bool is_invalid = fault && fault->code == ErrorCode::kInvalid;
  // A field that has yet to be handed over may clash with its replacement.
  if (object.needs_hand_over && !is_invalid) return {};
  object.must_be_replaced = is_forced && !fault && object.ref().kind != "Namespace";
  if (object.must_be_replaced) return {};
  return Refuse("The cluster cannot take an object",
                rejection.message +
                    (fault || is_forced ? ""
                                        : "\n\nTo have it deleted and made again, annotate it with "
                                          "kustomize.toolkit.fluxcd.io/force: enabled."));
}

// The ConfigMaps and Secrets that any Kustomization will take variables from.
ObjectRefs FindVariableSources(const Node& root, const forecast::Forecast& forecast) {
  ObjectRefs sources;
  const auto add = [&](const Node& kustomization) {
    for (const Node& from : kustomization["spec"]["postBuild"]["substituteFrom"].items())
      sources.insert({"v1", from["kind"].AsString(), ObjectRef::Of(kustomization).ns,
                      from["name"].AsString()});
  };
  add(root);
  for (const auto& [ref, holding] : forecast.kustomizations) add(holding.kustomization);
  return sources;
}

bool StaysSuspendedByHand(const Installation& installation, const FluxBuild& build) {
  const std::vector<checks::Pause> pauses =
      checks::FindPauses(build.namespace_name, installation.Objects(), {}, {});
  return build.root()["spec"]["suspend"].is_null() &&
         std::ranges::count(pauses, cluster::RootRef(build.namespace_name),
                            &checks::Pause::object) > 0;
}

// What the provider may apply for `built`, or null. Variables are Flux's to substitute, but
// a controller that is down cannot repair itself, so the forecast's result then stands in. That is
// not done with a Secret's values, which an error could quote.
const Node* ApplicableForm(const Node& built, const Node& live, const Node& root,
                           const forecast::Forecast& forecast) {
  if (IsOursToApply(built, live, root)) return &built;
  Node without_variables = root;
  without_variables.Ensure("spec").Erase("postBuild");
  const forecast::KustomizationForecast* holding = forecast.Find(ObjectRef::Of(root));
  const auto is_secret = [](const Node& from) { return from["kind"].AsString() == "Secret"; };
  const bool is_down = cluster::IsController(built) && live["status"]["readyReplicas"].AsInt() == 0;
  if (!is_down || !IsOursToApply(built, live, without_variables) || holding == nullptr ||
      holding->unknown || !holding->unset_variables.empty() ||
      std::ranges::any_of(root["spec"]["postBuild"]["substituteFrom"].items(), is_secret)) {
    return nullptr;
  }
  const Node& substituted = cluster::FindObject(forecast.declared, ObjectRef::Of(built));
  return substituted.is_null() ? nullptr : &substituted;
}

Result<std::vector<PendingObject>> FindPending(const Task& task, const Installation& installation,
                                               const Proposal& proposal,
                                               const forecast::Forecast& forecast,
                                               const LiveObjects& counterparts) {
  const FluxBuild& build = proposal.goal.build;
  const Node& root = build.root();
  const bool knows_before = proposal.before && proposal.goal.followed.is_our_branch;
  const bool is_move = IsMove(installation, proposal.goal);
  // A fix that was made during the pause survives in the objects that the commit does not touch.
  const bool keeps_drift =
      knows_before && !proposal.changes.empty() && StaysSuspendedByHand(installation, build);
  std::vector<Counterparts> candidates;
  std::vector<bool> may_have_changed;
  for (const Node& built : build.objects) {
    const ObjectRef ref = ObjectRef::Of(built);
    const Node& live = cluster::FindObject(counterparts, ref);
    const Node* applicable = ApplicableForm(built, live, root, forecast);
    if (applicable == nullptr) continue;
    const bool moves = is_move && (&built == &root || &built == &build.source());
    const bool changes =
        knows_before && cluster::FindObject(proposal.before->objects, ref) != built;
    if (keeps_drift && !moves && !changes && !live.is_null() && !cluster::IsStopped(live)) continue;
    may_have_changed.push_back(moves || changes || !knows_before);
    candidates.push_back({applicable, &live,
                          changes && kube::HasBuiltinType(ref)
                              ? cluster::DryRun::kAlways
                              : cluster::DryRun::kIfItLooksDifferent});
  }

  std::vector<cluster::Comparison> compared = TRY(CompareAll(task, candidates, root));
  const ObjectRefs variable_sources = FindVariableSources(root, forecast);
  std::vector<PendingObject> pending;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Node& built = *candidates[i].built;
    const Node& live = *candidates[i].live;
    if (!live.is_null() && !may_have_changed[i] && compared[i].fields.empty()) continue;
    PendingObject& object =
        pending.emplace_back(PendingObject{built, live, std::move(compared[i].fields)});
    object.is_owned = proposal.owned.contains(object.ref());
    object.holds_variables = variable_sources.contains(object.ref());
    object.needs_hand_over = !cluster::FieldsToHandOver(built, live).empty();
    if (const std::optional<Error>& rejection = compared[i].rejection)
      TRY(CheckIsAccepted(task, *rejection, root, object));
  }
  return pending;
}

}  // namespace

Result<Delta> FindSecretsDelta(const Task& task, const Request& request,
                               const Repository& repository, const Installation& installation,
                               const Proposal& proposal) {
  SecretChanges secrets =
      TRY(CompareSecrets(task, request.spec, repository, proposal.goal.build.source(), installation,
                         SecretMayBeForeign(request, proposal)));
  return Delta{.secrets = std::move(secrets.changes),
               .keeps_found_login = secrets.keeps_found_login};
}

Result<Delta> FindDelta(const Task& task, const Request& request, const Repository& repository,
                        const Installation& installation, const Proposal& proposal,
                        const Prospect& prospect) {
  LiveObjects counterparts;
  if (!installation.empty()) {
    counterparts = TRY(ReadLiveCounterparts(task, proposal.goal.build, installation.Objects()));
  }
  Delta delta = TRY(FindSecretsDelta(task, request, repository, installation, proposal));
  delta.objects = TRY(FindPending(task, installation, proposal, prospect.forecast, counterparts));
  delta.to_list = proposal.owned;
  delta.to_list.insert(prospect.released.begin(), prospect.released.end());
  delta.to_list.insert(prospect.dropped.begin(), prospect.dropped.end());
  // Flux would prune a controller and its CRDs in any order.
  if (cluster::ListedAsOwned(installation.root).empty()) delta.to_mark = prospect.dropped;
  for (const auto& [ref, live] : counterparts) {
    if (proposal.owned.contains(ref) && !cluster::IsProtected(live)) delta.to_mark.insert(ref);
  }
  return delta;
}

Status CheckMayInstall(const Task& task, const Spec& spec, const Delta& delta,
                       std::span<const Node> crds_to_migrate) {
  std::vector<Node> objects;
  for (const PendingObject& pending : delta.objects) objects.push_back(pending.built);
  for (const SecretChange& secret : delta.secrets) objects.push_back(secret.desired);
  for (const Node& object : objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    const Result<kube::Resource> resource =
        task.cluster().Resolve(task.context, ref.api_version, ref.kind);
    if (FailedWith(resource, ErrorCode::kNotFound) ||
        (resource && resource->namespaced && ref.ns.empty())) {
      return Refuse(
          "The cluster cannot take an object",
          fmt::format("{}: {}.", ref.ToString(),
                      resource ? "it has no metadata.namespace" : resource.error().message));
    }
  }

  const std::string& ns = spec.namespace_name();
  std::vector<kube::Action> actions{{"patch", cluster::SourceRef(ns)},
                                    {"patch", cluster::RootRef(ns)},
                                    {"patch", cluster::NamespaceRef(ns)}};
  for (const Node& crd : crds_to_migrate) {
    const ObjectRef kind{crd["spec"]["group"].AsString(), crd["spec"]["names"]["kind"].AsString()};
    actions.insert(actions.end(), {{"list", kind}, {"patch", kind}});
  }
  return WithSummary("The Kubernetes user may not install Flux",
                     kube::CheckPermissions(task.context, task.cluster(), objects, actions));
}

}  // namespace flux::bootstrap
