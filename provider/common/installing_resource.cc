#include "provider/common/installing_resource.h"

#include "internal/checks/found_flux.h"
#include "internal/lifecycle/converge.h"
#include "internal/lifecycle/import.h"
#include "internal/lifecycle/protect.h"
#include "internal/lifecycle/setup.h"
#include "provider/common/attribute_names.h"
#include "provider/common/installation_attributes.h"
#include "provider/common/reachability.h"
#include "provider/common/rendering_attributes.h"
#include "provider/common/report_warnings.h"
#include "provider/common/setup_attributes.h"
#include "provider/common/stated_changes.h"
#include "provider/common/timeouts.h"
#include "provider/common/version.h"

namespace flux::provider {
namespace {

using lifecycle::Operation;
using tf::Value;

// Runs `step` within the timeout that `timeout_name` names, and reports its warnings.
template <typename Step>
auto RunIn(const Result<lifecycle::Environment>& environment, tf::Operation& operation,
           const Value& resource, std::string_view timeout_name, const Step& step)
    -> std::invoke_result_t<Step, Operation> {
  if (!environment) return std::unexpected(environment.error());
  WarningLog warnings;
  return ReportWarnings(operation, warnings,
                        step(Operation{WithTimeoutOf(operation.context, resource, timeout_name),
                                       *environment, warnings}));
}

}  // namespace

Result<std::vector<std::string>> DescribeWriteOnlyChanges(const Operation& operation,
                                                          const tf::Change& change) {
  const Value entries = Value().With(attr::kSecrets, WriteOnlySecretsOf(change.config));
  return lifecycle::DescribeSuppliedDrift(
      operation, ToSuppliedObjects(entries, change.planned[attr::kNamespace].AsString(),
                                   /*has_write_only=*/true));
}

// RunIn() against the resource's cluster.
template <typename Step>
auto InstallingResource::Run(tf::Operation& operation, const Value& resource,
                             std::string_view timeout_name, const Step& step) const {
  return RunIn(services_.Environment(resource[attr::kKubernetes], uses_git_), operation, resource,
               timeout_name, step);
}

void InstallingResource::ValidateConfig(const Value& config, tf::Diagnostics& diagnostics) const {
  ValidateRendering(config, diagnostics);
  ValidateInstallation(config, diagnostics);
}

Result<Value> InstallingResource::Create(tf::Operation& operation, const tf::Change& change) const {
  return Converge(operation, change, "create");
}

Result<Value> InstallingResource::Update(tf::Operation& operation, const tf::Change& change) const {
  // allow_unreachable_destroy must reach state even if there is drift from before the cluster was
  // lost.
  if (IsSaveOnlyIgnoringDrift(change) && change.planned.IsWhollyKnown()) {
    const std::string why =
        ExplainUnreachableIfAllowed(operation.context, services_, change.planned, "update");
    if (!why.empty()) {
      operation.diagnostics.AddWarning(kClusterIsUnreachable,
                                       why + "\n\nOnly the Terraform state was changed.");
      return change.planned;
    }
  }
  const auto rotates_secret = [&](const Operation& run) -> Result<bool> {
    return !TRY(DescribeWriteOnlyChanges(run, change)).empty();
  };
  // If the Secrets cannot be read, the next plan compares them.
  if (!IsSaveOnly(change) ||
      Run(operation, change.planned, "update", rotates_secret).value_or(false))
    return Converge(operation, change, "update");
  TryToProtectFromPruning(operation, change.planned);
  return change.planned;
}

Result<Value> InstallingResource::Read(tf::Operation& operation, const Value& state) const {
  PrivateState private_state(operation.private_data);
  private_state.SetRefreshWasSkipped(true);  // until the refresh succeeds
  const Value& kubernetes = state[attr::kKubernetes];
  if (!services_.CanConnect(kubernetes, uses_git_)) return state;

  const std::string why = ExplainUnreachableIfAllowed(operation.context, services_, state, "read");
  if (!why.empty()) {
    operation.diagnostics.AddWarning(
        kClusterIsUnreachable,
        why +
            "\n\nDrift was not checked. Because allow_unreachable_destroy is set, "
            "a destroy will leave the cluster as it is.");
    return state.With(attr::kDrift, Value::List());
  }

  Result<Value> refreshed = Run(operation, state, "read", [&](const Operation& run) {
    return Refresh(run, state, private_state);
  });
  if (!refreshed) SuggestUnreachableDestroy(operation, state, refreshed.error());
  if (refreshed || kubernetes.is_null() || !operation.context.Check()) return refreshed;

  // A refresh sees only the `kubernetes` in state. The configuration may have a newer token or
  // address, so this only warns. The plan then tries the configured one, and fails if that fails.
  operation.diagnostics.AddWarning("The refresh failed with the connection in state",
                                   refreshed.error().message);
  return state;
}

Status InstallingResource::Delete(tf::Operation& operation, const Value& state) const {
  const std::string why_unreachable =
      ExplainUnreachableIfAllowed(operation.context, services_, state, "delete");
  const Result<lifecycle::Environment> environment =
      why_unreachable.empty() ? services_.Environment(state[attr::kKubernetes], uses_git_)
                              : services_.EnvironmentWithoutCluster(uses_git_);
  Status removed = RunIn(environment, operation, state, "delete", [&](const Operation& run) {
    return Uninstall(run, state, PrivateState(operation.private_data), why_unreachable);
  });
  if (removed) return removed;
  if (!environment)
    removed.error().message += "\n\nThis run has removed nothing from the cluster or from Git.";
  SuggestUnreachableDestroy(operation, state, removed.error());
  return removed;
}

Result<Value> InstallingResource::Import(tf::Operation& operation, const std::string& id,
                                         const Value& identity) const {
  if (!services_.CanConnect(Value(), uses_git_)) {
    return Fail(ErrorCode::kInvalid,
                "The provider's configuration depends on values that are not known yet. Apply "
                "the resources that it depends on, and then import.");
  }
  const std::string& ns = id.empty() ? identity[attr::kNamespace].AsString() : id;
  return Run(operation, Value(), "read", [&](const Operation& run) -> Result<Value> {
    lifecycle::PriorState prior =
        TRY(uses_git_ == UsesGit::kYes ? lifecycle::Import(run, ns)
                                       : lifecycle::ImportWithoutGit(run, ns));
    PrivateState(operation.private_data).SetInstallationRecord(prior.record);
    const Value state = ImportedAttributes(make_table_(prior.spec))
                            .With(attr::kId, ns)
                            .With(attr::kDrift, Value::List());
    return WithImported(state, prior);
  });
}

bool InstallingResource::IsSaveOnly(const tf::Change& change) const {
  lifecycle::Spec unused;
  return DifferOnlyInSaveOnlyAttributes(make_table_(unused), change.prior, change.planned);
}

bool InstallingResource::IsSaveOnlyIgnoringDrift(const tf::Change& change) const {
  return IsSaveOnly({.prior = change.prior,
                     .planned = change.planned.With(attr::kDrift, change.prior[attr::kDrift])});
}

Result<Value> InstallingResource::Converge(tf::Operation& operation, const tf::Change& change,
                                           std::string_view timeout_name) const {
  return Run(operation, change.planned, timeout_name, [&](const Operation& run) -> Result<Value> {
    PrivateState private_state(operation.private_data);
    const source::GitSettings& git = run.environment.git;
    lifecycle::Spec spec = TRY(ToSpec(change, private_state, git));
    TRY(ResolveLatest(run, spec.files.components));
    std::optional<lifecycle::PriorState> prior;
    if (!change.creates()) prior = TRY(ToPriorState(change.prior, private_state, git));

    const lifecycle::Request request{
        .spec = spec,
        .prior = prior ? &*prior : nullptr,
        .stated_changes = StateChanges(schema(), change, IneffectiveAttributes(change))};
    lifecycle::Outcome outcome = TRY(lifecycle::Converge(run, request));
    // Nothing in the state follows files that Git owns, or a commit there would change it.
    if (spec.git_owns_files()) {
      outcome.files.clear();
      outcome.objects.clear();
    }
    private_state.SetApplied(spec.files.components.version, outcome.commit, git, outcome.record);

    Value state =
        change.planned.With(attr::kId, spec.namespace_name()).With(attr::kDrift, Value::List());
    // Terraform requires the values that the plan knew. If someone's commit has changed the files
    // or the objects since the plan, the next refresh corrects them.
    if (state[attr::kObjects].is_unknown())
      state.Put(attr::kObjects, Value::StringMap(outcome.objects));
    if (state[attr::kChanges].is_unknown())
      state.Put(attr::kChanges, Value::StringList(request.stated_changes));
    return WithOutcome(std::move(state), outcome);
  });
}

Result<Value> InstallingResource::Refresh(const Operation& run, Value state,
                                          PrivateState private_state) const {
  const source::GitSettings& git = run.environment.git;
  TRY(RememberLatest(run, state, private_state));
  const bool may_follow_upgrade =
      !state[attr::kEmbeddedManifests].AsBool() && !FollowsLatest(state) &&
      !release::IsLocalDirectory(state[attr::kManifestsPath].AsString());
  const lifecycle::Observation seen = TRY(
      lifecycle::Refresh(run, TRY(ToPriorState(state, private_state, git)), may_follow_upgrade));

  private_state.SetRefreshWasSkipped(false);
  private_state.SetRefreshSawPause(seen.is_paused);
  private_state.SetSeenCommit(seen.commit, git);
  private_state.SetInstallationRecord(seen.record);
  state.Put(attr::kDrift, Value::StringList(seen.drift));
  // Terraform hides the lines that a list had before, and the repair may repeat the last one's.
  if (!seen.drift.empty() && state[attr::kChanges].has_value())
    state.Put(attr::kChanges, Value::List());
  if (seen.objects) state.Put(attr::kObjects, Value::StringMap(*seen.objects));
  return WithObservation(std::move(state), seen, private_state);
}

// If `why_unreachable` is not empty, the cluster is gone: this removes only the files, and warns
// with that reason.
Status InstallingResource::Uninstall(const Operation& run, const Value& state,
                                     const PrivateState& private_state,
                                     const std::string& why_unreachable) const {
  const lifecycle::PriorState prior = TRY(ToPriorState(state, private_state, run.environment.git));
  lifecycle::UninstallOptions options{.is_replaced = private_state.WasPlannedAsNew()};
  options.files_are_wanted = TRY(WatchForOtherWriter(state, run.environment.git));
  if (options.is_replaced)
    options.ownership_at_refresh = checks::OwnershipInDrift(state[attr::kDrift].AsStrings());
  if (why_unreachable.empty()) return lifecycle::Uninstall(run, prior, options);

  TRY(lifecycle::UninstallFromGitOnly(run, prior, options));
  run.warnings.Add(
      kClusterIsUnreachable,
      fmt::format(
          "{}\n\nBecause allow_unreachable_destroy is set, nothing was removed from the cluster. "
          "If the cluster still exists, it still has Flux, Flux's {} in namespace {}, and the "
          "workloads. Revoke {}, or run `flux uninstall` there.",
          why_unreachable, uses_git_ == UsesGit::kYes ? "Git credential" : "Secrets",
          prior.spec.namespace_name(),
          uses_git_ == UsesGit::kYes ? "that credential" : "their credentials"));
  return {};
}

// Gives an installation from an earlier provider its owner ID and its prune labels. A save-only
// update must succeed even if Git or the cluster is gone, so a failure is a warning.
void InstallingResource::TryToProtectFromPruning(tf::Operation& operation,
                                                 const Value& state) const {
  PrivateState private_state(operation.private_data);
  if (private_state.GetInstallationRecord().has_prune_labels) return;
  const Status status = Run(operation, state, "update", [&](const Operation& run) -> Status {
    const lifecycle::PriorState prior =
        TRY(ToPriorState(state, private_state, run.environment.git));
    private_state.SetInstallationRecord(TRY(lifecycle::ClaimAndProtect(run, prior)));
    return {};
  });
  if (!status)
    operation.diagnostics.AddWarning("Flux is not yet protected from pruning itself",
                                     status.error().message);
}

// If the cluster is unreachable, adds to `error` how to destroy the resource anyway. The failed
// operation may have used up its timeout, so the probe is short.
void InstallingResource::SuggestUnreachableDestroy(const tf::Operation& operation,
                                                   const Value& state, Error& error) const {
  if (state[attr::kAllowUnreachableDestroy].AsBool() ||
      ExplainUnreachable(operation.context, services_, state[attr::kKubernetes],
                         std::chrono::seconds(1))
          .empty()) {
    return;
  }
  error.message +=
      uses_git_ == UsesGit::kYes
          ? "\n\nIf the cluster is gone for good, what remains is this resource and Flux's files "
            "in "
            "Git. To remove both, set allow_unreachable_destroy = true, run `terraform apply "
            "-refresh=false`, and then destroy. To keep the files, use `terraform state rm`."
          : "\n\nIf the cluster is gone for good, remove this resource with `terraform state rm`. "
            "With allow_unreachable_destroy = true, a destroy does that by itself.";
}

}  // namespace flux::provider
