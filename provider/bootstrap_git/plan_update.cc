#include "provider/bootstrap_git/plan_update.h"

#include <algorithm>

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/plan.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/flux_files.h"
#include "internal/source/git_settings.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"
#include "provider/config/git_settings.h"

namespace flux::provider {
namespace {

using lifecycle::Outcome;
using tf::Value;

constexpr const char* kStalePlan = "The plan is stale";
// Terraform plans an update even for a resource that it then replaces or destroys, and does not
// tell the provider so.
constexpr std::string_view kAdviceForDestroy =
    "\n\nIf you mean to destroy this resource, or to replace it with -replace or "
    "replace_triggered_by, Terraform still plans this update first. Run `terraform destroy "
    "-refresh=false`, with -target for this resource alone, and then apply if the resource is to "
    "be replaced.";

// An update whose configuration is known, as plain values.
struct Update {
  source::GitSettings git;
  lifecycle::Spec spec;
  lifecycle::PriorState prior;
  // `repository_files` will keep its value.
  bool same_files = false;
};

bool IsSameText(const Value& a, const Value& b) {
  return a.has_value() && b.has_value() &&
         manifests::FileDigest(a.AsString()) == manifests::FileDigest(b.AsString());
}

bool AreSameFiles(const Value& a, const Value& b) {
  const auto same_file = [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.has_value() && y.second.has_value() &&
           manifests::IsSameFile(x.first, x.second.AsString(), y.second.AsString());
  };
  return a.has_value() && b.has_value() && std::ranges::equal(a.members(), b.members(), same_file);
}

// A checkout on Windows gives the same YAML with CRLF line endings. Terraform lets a plan keep a
// prior value that means the same as the configured one, so that causes no diff.
void IgnoreLineEndingChanges(tf::Change& change) {
  const Value& prior_override = change.prior[attr::kKustomizationOverride];
  if (IsSameText(change.planned[attr::kKustomizationOverride], prior_override)) {
    change.planned.Put(attr::kKustomizationOverride, prior_override);
  }
  const Value& prior_files = change.prior[attr::kAdditionalFiles];
  if (AreSameFiles(change.planned[attr::kAdditionalFiles], prior_files)) {
    change.planned.Put(attr::kAdditionalFiles, prior_files);
  }
}

bool UsesLocalRelease(const lifecycle::Spec& spec) {
  const manifests::ComponentsSpec& components = spec.files.components;
  return !components.embedded && release::IsLocalDirectory(components.manifests_path);
}

// Contacts neither Git nor the cluster.
Result<bool> RendersSameFiles(const Planning& planning, const lifecycle::Spec& spec,
                              const lifecycle::PriorState& prior) {
  const tf::Change& change = planning.change;
  const manifests::FileRecord recorded = prior.file_record();
  if (change.planned[attr::kRepositoryFilesMode] != change.prior[attr::kRepositoryFilesMode])
    return false;
  if (!UsesLocalRelease(spec)) return manifests::FilesAreUnchanged(spec.files, recorded);
  // A local release can be edited with no change to the settings, so it has to be rendered.
  if (!TRY(manifests::AllButComponentsAreUnchanged(spec.files, recorded))) return false;
  const std::string path = TRY(manifests::PathsOf(spec.files)).components;
  const Result<FileMap> files = manifests::RenderFiles(
      planning.context, TRY(planning.services.BuildInputs()), spec.files, &recorded, nullptr);
  return files && TRY(manifests::IsAsRecorded(recorded, path, files->at(path)));
}

Result<Update> ToUpdate(const Planning& planning) {
  Update update;
  update.git = TRY(ToGitSettings(planning.services.git()));
  update.spec = TRY(ToSpec(planning.change, planning.private_state, update.git));
  update.prior = TRY(ToPriorState(planning.change.prior, planning.private_state, update.git));
  update.same_files = TRY(RendersSameFiles(planning, update.spec, update.prior));
  return update;
}

// Whether the plan is complete without contacting Git or the cluster.
bool NeedsNoChecks(const Planning& planning, const Update& update) {
  const tf::Change& change = planning.change;
  if (!update.same_files) return false;
  const bool refreshed = !planning.private_state.RefreshWasSkipped();
  if (refreshed && IsSaveOnly(change)) return true;
  // The cluster may be gone if the refresh was skipped, or if this update turns on
  // allow_unreachable_destroy. Any drift in state is then from before the cluster was lost.
  const bool cluster_may_be_gone =
      update.spec.allow_unreachable_destroy &&
      (!refreshed || !change.prior[attr::kAllowUnreachableDestroy].AsBool());
  return cluster_may_be_gone && IsSaveOnlyIgnoringDrift(change);
}

// Whether the user changed nothing that an apply would act on, so that this may be the plan that
// Terraform makes before a destroy.
Result<bool> ConfigurationIsUnchanged(const Planning& planning, const Update& update) {
  tf::Change change = planning.change;
  // A version that a refresh took from Git is not a change to the configuration.
  if (change.planned[attr::kVersion].AsString() ==
      planning.private_state.VersionBeforeUpgradeInGit()) {
    change.planned.Put(attr::kVersion, change.prior[attr::kVersion]);
  }
  if (!IsSaveOnlyIgnoringDrift(change)) return false;
  // Only the files show a change to the provider block, such as a new branch.
  return manifests::AllButComponentsAreUnchanged(update.spec.files, update.prior.file_record());
}

// Refuses to end a pause that began after the refresh, since the plan that the user approved may
// not have warned of it.
Status CheckEndsNoNewPause(const Outcome& outcome, const std::string& seen_commit) {
  for (const checks::Pause& pause : outcome.ended_pauses) {
    if (pause.origin == checks::Pause::Origin::kCommit && outcome.commit == seen_commit) continue;
    return std::unexpected(Error{
        ErrorCode::kConflict,
        fmt::format("Since the last refresh, someone has paused Flux by stopping {}, and this "
                    "change would undo that. Nothing was changed. Make a new plan, with a refresh.",
                    pause.object.ToString()),
        kStalePlan});
  }
  return {};
}

// Runs the checks against Git and the cluster as they are now.
Result<std::optional<Outcome>> RunChecks(const Planning& planning,
                                         const lifecycle::Operation& operation,
                                         const lifecycle::Request& request) {
  Result<std::optional<Outcome>> checked = lifecycle::Plan(operation, request);
  if (FailedWith(checked, ErrorCode::kInvalid)) checked.error().message += kAdviceForDestroy;
  std::optional<Outcome> outcome = TRY(std::move(checked));
  const PrivateState& private_state = planning.private_state;
  if (outcome && !private_state.RefreshWasSkipped() && !private_state.RefreshSawPause()) {
    TRY(CheckEndsNoNewPause(*outcome, private_state.SeenCommit(operation.environment.git)));
  }
  return outcome;
}

// The outcome that the plan may promise, or nothing if the apply could turn out otherwise.
// Terraform plans twice and requires the same values, so they come from the commit that the refresh
// saw. `current` is the outcome at the branch's present tip.
Result<std::optional<Outcome>> StableOutcome(const Planning& planning,
                                             const lifecycle::Operation& operation,
                                             const lifecycle::Request& request,
                                             std::optional<Outcome> current) {
  const std::string seen = planning.private_state.SeenCommit(operation.environment.git);
  // A new release could be published, or a local one edited, before the apply.
  const bool release_may_change =
      UsesLocalRelease(request.spec) || (FollowsLatest(planning.change.planned) &&
                                         request.spec.files.components.version == release::kLatest);
  if (seen.empty() || release_may_change) return std::nullopt;
  if (current && current->commit == seen) return current;

  Result<std::optional<Outcome>> outcome = lifecycle::OutcomeAt(operation, request, seen);
  if (!FailedWith(outcome, ErrorCode::kNotFound)) return outcome;
  return std::unexpected(Error{ErrorCode::kConflict,
                               fmt::format("The last refresh saw commit {}, which the repository "
                                           "no longer has. Make a new plan, with a refresh.",
                                           seen),
                               kStalePlan});
}

// Makes `objects` unknown, and `repository_files` too unless it is sure to keep its value.
Status PlanUnknownOutcome(tf::Change& change, bool same_files) {
  change.planned.Put(attr::kRepositoryFiles,
                     same_files ? change.prior[attr::kRepositoryFiles] : Value::Unknown());
  change.planned.Put(attr::kObjects, Value::Unknown());
  return {};
}

Status PlanKnownOutcome(Planning& planning, const Update& update, const Outcome& outcome) {
  // On a move to another branch or URL, a kustomization.yaml that Git owns is copied from the old
  // branch as it is at apply time.
  const bool copies_patches =
      !update.prior.record.IsAt(update.spec.files.sync) &&
      !outcome.files.contains(TRY(manifests::PathsOf(update.spec.files)).kustomization);
  const bool knows_objects =
      !planning.private_state.RefreshWasSkipped() && !outcome.objects_may_change && !copies_patches;
  Value& planned = planning.change.planned;
  planned.Put(attr::kRepositoryFiles, ToRepositoryFiles(planned, outcome.files));
  planned.Put(attr::kObjects, knows_objects ? Value::StringMap(outcome.objects) : Value::Unknown());
  return {};
}

}  // namespace

Status PlanUpdate(Planning& planning) {
  tf::Change& change = planning.change;
  IgnoreLineEndingChanges(change);
  if (!change.config.IsWhollyKnown() || !FileInputsAreKnown(planning.services.git())) {
    return PlanUnknownOutcome(change, /*same_files=*/false);
  }
  const Update update = TRY(ToUpdate(planning));
  if (!planning.CanConnect()) return PlanUnknownOutcome(change, update.same_files);
  if (NeedsNoChecks(planning, update)) return {};

  const lifecycle::Environment environment =
      TRY(planning.services.Environment(planning.kubernetes));
  const lifecycle::Operation operation{planning.context, environment, planning.warnings};
  const lifecycle::Request request{
      .spec = update.spec,
      .prior = &update.prior,
      .may_precede_destroy = TRY(ConfigurationIsUnchanged(planning, update))};
  std::optional<Outcome> outcome = TRY(RunChecks(planning, operation, request));

  // While Flux is paused, an apply that changes no file repairs only the drift that state lists.
  if (update.same_files && planning.private_state.RefreshSawPause()) {
    if (change.prior[attr::kDrift].items().empty()) return {};
    return PlanUnknownOutcome(change, /*same_files=*/true);
  }
  outcome = TRY(StableOutcome(planning, operation, request, std::move(outcome)));
  if (outcome) return PlanKnownOutcome(planning, update, *outcome);
  return PlanUnknownOutcome(change, update.same_files && !UsesLocalRelease(update.spec));
}

}  // namespace flux::provider
