#include "internal/base/strings.h"
#include "internal/lifecycle/change_list.h"
#include "internal/lifecycle/namespace_change.h"
#include "internal/lifecycle/plan.h"
#include "provider/common/attribute_names.h"
#include "provider/common/controller_attributes.h"
#include "provider/common/installing_resource.h"
#include "provider/common/reachability.h"
#include "provider/common/report_warnings.h"
#include "provider/common/setup_attributes.h"
#include "provider/common/stated_changes.h"
#include "provider/common/timeouts.h"
#include "provider/common/version.h"
#include "provider/config/git_settings.h"

namespace flux::provider {
namespace {

using tf::Value;

// Fails if a check refused the change or was cancelled, but not if it merely could not find out.
Status FailIfRefused(const Error& error) {
  if (error.code != ErrorCode::kInvalid && error.code != ErrorCode::kCancelled) return {};
  return std::unexpected(error);
}

// The address of a cluster or a repository can be known before the same apply creates it, so a
// failure to reach one does not fail the plan of a create.
Status WarnThatChecksAreDeferred(Planning& planning, const Error& cause) {
  planning.warnings.Add(
      "The bootstrap cannot be checked yet",
      cause.message +
          "\n\nUnless another resource of this apply fixes that first, the apply will "
          "fail before it installs Flux.");
  return {};
}

// State cannot show that a write-only value has changed, so the plan compares it with the cluster.
// If nothing else asks for an update, an unknown `drift` does. Otherwise `drift` stays known, since
// Terraform's second plan may find a difference where the first found none.
Status PlanWriteOnlySecrets(Planning& planning) {
  tf::Change& change = planning.change;
  if (WriteOnlySecretsOf(change.config).members().empty() &&
      change.config[attr::kSecrets].IsWhollyKnown())
    return {};
  if (!change.config.IsWhollyKnown() || !planning.CanConnect()) {
    change.planned.Put(attr::kDrift, Value::Unknown());
    return {};
  }
  const auto compare = [&]() -> Result<std::vector<std::string>> {
    const lifecycle::Environment environment = TRY(planning.Environment());
    return DescribeWriteOnlyChanges({planning.context, environment, planning.warnings}, change);
  };
  const Result<std::vector<std::string>> differences = compare();
  if (!differences) {
    planning.warnings.Add("Write-only Secrets were not compared", differences.error().message);
    return planning.context.Check();
  }
  if (differences->empty()) return {};
  planning.warnings.Add(
      "The apply will write Secrets",
      "The plan cannot show a write-only value, so here is what differs from data_wo:" +
          Bullets(*differences));
  if (change.planned == change.prior) change.planned.Put(attr::kDrift, Value::Unknown());
  return {};
}

}  // namespace

Status InstallingResource::ModifyPlan(tf::Operation& operation, tf::Change& change) const {
  // There is nothing to preview in a cluster that is gone.
  if (change.destroys() &&
      !ExplainUnreachableIfAllowed(operation.context, services_, change.prior, "read").empty())
    return {};
  Planning planning{
      .services = services_,
      .change = change,
      .private_state = PrivateState(operation.private_data),
      .kubernetes = (change.destroys() ? change.prior : change.config)[attr::kKubernetes],
      .uses_git = uses_git_,
      .context = WithTimeoutOf(operation.context, change.planned, "read")};
  WarnOfEmptyControllers(change.config, change.prior, operation.diagnostics);
  return ReportWarnings(operation, planning.warnings,
                        change.destroys() ? PlanDestroy(planning) : PlanCreateOrUpdate(planning));
}

Status InstallingResource::PlanCreateOrUpdate(Planning& planning) const {
  tf::Change& change = planning.change;
  if (uses_git_ == UsesGit::kYes) TRY(services_.RequireGit());
  TRY(services_.RequireCluster(planning.kubernetes));
  if (change.config[attr::kVersion].is_null()) {
    change.planned.Put(attr::kVersion, VersionWhenUnset(change.prior, planning.private_state));
  }
  change.planned.Put(attr::kDrift, Value::List());
  if (!change.creates() && !change.requires_replace.empty()) return PlanNamespaceChange(planning);

  // The claims need no connection, since a fleet's new cluster is often created by the same apply.
  const Value& ns = change.planned[attr::kNamespace];
  RunClaims::Writer writer{"a cluster that is not known yet", change.creates()};
  bool is_known = false;
  if (services_.ClusterIsKnown(planning.kubernetes)) {
    if (const auto cluster = services_.Cluster(planning.kubernetes)) {
      const std::string& address = (*cluster)->address();
      writer.cluster = "the cluster at " + address;
      is_known = !ns.is_unknown();
      if (is_known)
        TRY(services_.claims().ClaimFlux(address, ns.AsString(), RunClaims::Intent::kKeep));
    }
  }
  TRY(ClaimForCreateOrUpdate(planning, writer, is_known));
  TRY(change.creates() ? PlanCreate(planning) : PlanUpdateInPlace(planning));
  return AddPlanWarnings(planning);
}

// This needs no cluster, so the list is known even if the same apply creates one.
Status InstallingResource::PlanChangesOfCreate(Planning& planning) const {
  tf::Change& change = planning.change;
  source::GitSettings git;
  if (uses_git_ == UsesGit::kYes) {
    if (!services_.git().IsWhollyKnown()) return {};
    git = TRY(ToGitSettings(services_.git()));
  }
  const lifecycle::Spec spec = TRY(ToSpec(change, planning.private_state, git));
  const std::vector<std::string> changes = TRY(lifecycle::ListChangesOfCreate(
      {.spec = spec, .stated_changes = StateChanges(schema(), change)}));
  change.planned.Put(attr::kChanges, Value::StringList(changes));
  return {};
}

// The other computed attributes stay unknown, or the plan would print all ten thousand lines of
// `repository_files`.
Status InstallingResource::PlanCreate(Planning& planning) const {
  const tf::Change& change = planning.change;
  planning.private_state.SetPlannedAsNew();
  if (!change.config.With(attr::kKubernetes, Value()).IsWhollyKnown()) return {};
  TRY(PlanChangesOfCreate(planning));
  // Without a repository, mistakes in the objects can be found even before the cluster exists.
  const bool can_connect = planning.CanConnect();
  if (!can_connect && uses_git_ == UsesGit::kYes) return {};
  const Result<lifecycle::Environment> environment =
      can_connect ? planning.Environment() : services_.EnvironmentWithoutCluster(uses_git_);
  if (!environment) return WarnThatChecksAreDeferred(planning, environment.error());

  const lifecycle::Spec spec = TRY(ToSpec(change, planning.private_state, environment->git));
  const auto outcome = lifecycle::Plan({planning.context, *environment, planning.warnings},
                                       {.spec = spec, .is_replacement = change.replaces});
  if (outcome) return {};
  TRY(FailIfRefused(outcome.error()));
  return can_connect ? WarnThatChecksAreDeferred(planning, outcome.error()) : Status();
}

Status InstallingResource::PlanUpdateInPlace(Planning& planning) const {
  tf::Change& change = planning.change;
  IgnoreLineEndingChanges(change, attr::kPrerequisites);
  IgnoreEquivalentChanges(change);

  // The cluster may be gone if the refresh was skipped, or if this update turns on
  // allow_unreachable_destroy. Any drift in state is then from before the cluster was lost.
  const bool refreshed = !planning.private_state.RefreshWasSkipped();
  const bool cluster_may_be_gone =
      change.planned[attr::kAllowUnreachableDestroy].AsBool() &&
      (!refreshed || !change.prior[attr::kAllowUnreachableDestroy].AsBool());
  if (!cluster_may_be_gone || !change.config.IsWhollyKnown() || !planning.CanConnect())
    TRY(PlanWriteOnlySecrets(planning));
  planning.only_saves_state =
      (refreshed && IsSaveOnly(change)) || (cluster_may_be_gone && IsSaveOnlyIgnoringDrift(change));

  // A version that a refresh took from Git is not a change to the configuration.
  tf::Change by_user = change;
  if (change.planned[attr::kVersion].AsString() ==
      planning.private_state.VersionBeforeUpgradeInGit())
    by_user.planned.Put(attr::kVersion, change.prior[attr::kVersion]);
  planning.attributes_are_unchanged = IsSaveOnlyIgnoringDrift(by_user);

  planning.stated_changes = StateChanges(schema(), change, IneffectiveAttributes(change));
  change.planned.Put(attr::kChanges, Value::StringList(planning.stated_changes));
  TRY(PlanUpdate(planning));
  // The list is never the only difference.
  if (const Value unlisted = change.planned.With(attr::kChanges, change.prior[attr::kChanges]);
      unlisted == change.prior)
    change.planned = unlisted;
  return {};
}

// A new namespace replaces the resource. Terraform plans the replacement's create without the prior
// state, so the checks that need both namespaces run here.
Status InstallingResource::PlanNamespaceChange(const Planning& planning) const {
  const tf::Change& change = planning.change;
  if (!change.config.IsWhollyKnown() || !planning.CanConnect()) return {};
  const Result<lifecycle::Environment> environment = planning.Environment();
  if (!environment) return {};

  const lifecycle::Spec spec = TRY(ToSpec(change, planning.private_state, environment->git));
  const lifecycle::PriorState prior =
      TRY(ToPriorState(change.prior, planning.private_state, environment->git));
  WarningLog ignored;  // the plan of the create gives the same ones
  const Status checked =
      lifecycle::CheckNamespaceChange({planning.context, *environment, ignored}, spec, prior);
  return checked ? checked : FailIfRefused(checked.error());
}

// A failure to reach Git or the cluster does not fail this plan: the destroy itself reports it.
Status InstallingResource::PlanDestroy(Planning& planning) const {
  if (!planning.CanConnect()) return {};
  const Result<lifecycle::Environment> environment = planning.Environment();
  if (!environment) return {};

  const lifecycle::PriorState prior =
      TRY(ToPriorState(planning.change.prior, planning.private_state, environment->git));
  const Result<bool> uninstalls =
      lifecycle::PreviewUninstall({planning.context, *environment, planning.warnings}, prior);
  if (!uninstalls) return FailIfRefused(uninstalls.error());
  if (!*uninstalls) return {};
  TRY(ClaimForDestroy(planning, prior));
  return services_.claims().ClaimFlux(environment->cluster->address(), prior.spec.namespace_name(),
                                      RunClaims::Intent::kRemove);
}

}  // namespace flux::provider
