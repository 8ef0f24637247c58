#include "provider/bootstrap_git/plan.h"

#include "internal/lifecycle/namespace_change.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/plan.h"
#include "internal/lifecycle/spec.h"
#include "internal/lifecycle/uninstall.h"
#include "provider/bootstrap_git/claims.h"
#include "provider/bootstrap_git/plan_update.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"
#include "provider/common/controller_attributes.h"
#include "provider/common/report_warnings.h"
#include "provider/common/timeouts.h"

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

// `repository_files` stays unknown, or the plan would print all ten thousand lines of it.
Status PlanCreate(Planning& planning) {
  const tf::Change& change = planning.change;
  planning.private_state.SetPlannedAsNew();
  if (!change.config.IsWhollyKnown() || !planning.CanConnect()) return {};
  const Result<lifecycle::Environment> environment =
      planning.services.Environment(planning.kubernetes);
  if (!environment) return WarnThatChecksAreDeferred(planning, environment.error());
  const lifecycle::Spec spec = TRY(ToSpec(change, planning.private_state, environment->git));
  const auto outcome = lifecycle::Plan({planning.context, *environment, planning.warnings},
                                       {.spec = spec, .is_replacement = change.replaces});
  if (outcome) return {};
  TRY(FailIfRefused(outcome.error()));
  return WarnThatChecksAreDeferred(planning, outcome.error());
}

// A new namespace replaces the resource. Terraform plans the replacement's create without the prior
// state, so the checks that need both namespaces run here.
Status PlanNamespaceChange(const Planning& planning) {
  const tf::Change& change = planning.change;
  if (!change.config.IsWhollyKnown() || !planning.CanConnect()) return {};
  const Result<lifecycle::Environment> environment =
      planning.services.Environment(planning.kubernetes);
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
Status PlanDestroy(Planning& planning) {
  if (!planning.CanConnect()) return {};
  const Result<lifecycle::Environment> environment =
      planning.services.Environment(planning.kubernetes);
  if (!environment) return {};
  const lifecycle::PriorState prior =
      TRY(ToPriorState(planning.change.prior, planning.private_state, environment->git));
  const Result<bool> uninstalls =
      lifecycle::PreviewUninstall({planning.context, *environment, planning.warnings}, prior);
  if (!uninstalls) return FailIfRefused(uninstalls.error());
  if (!*uninstalls) return {};
  return ClaimForDestroy(planning, prior, environment->cluster->address());
}

Status PlanCreateOrUpdate(Planning& planning) {
  tf::Change& change = planning.change;
  TRY(planning.services.RequireGit());
  TRY(planning.services.RequireCluster(planning.kubernetes));
  if (change.config[attr::kVersion].is_null()) {
    change.planned.Put(attr::kVersion, VersionWhenUnset(change.prior, planning.private_state));
  }
  change.planned.Put(attr::kDrift, Value::List());
  if (!change.creates() && !change.requires_replace.empty()) return PlanNamespaceChange(planning);
  TRY(ClaimForCreateOrUpdate(planning));
  return change.creates() ? PlanCreate(planning) : PlanUpdate(planning);
}

}  // namespace

Status PlanBootstrapGit(Services& services, tf::Operation& operation, tf::Change& change) {
  Planning planning{
      .services = services,
      .change = change,
      .private_state = PrivateState(operation.private_data),
      .kubernetes = (change.destroys() ? change.prior : change.config)[attr::kKubernetes],
      .context = WithTimeoutOf(operation.context, change.planned, "read")};
  WarnOfEmptyControllers(change.config, change.prior, operation.diagnostics);
  return ReportWarnings(operation, planning.warnings,
                        change.destroys() ? PlanDestroy(planning) : PlanCreateOrUpdate(planning));
}

}  // namespace flux::provider
