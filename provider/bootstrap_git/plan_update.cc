#include "provider/bootstrap_git/plan_update.h"

#include "internal/lifecycle/change_list.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/plan.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/flux_files.h"
#include "internal/source/git_settings.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/common/attribute_names.h"
#include "provider/config/git_settings.h"

namespace flux::provider {
namespace {

using lifecycle::Outcome;
using tf::Value;

// An update whose configuration is known, as plain values.
struct Update {
  source::GitSettings git;
  lifecycle::Spec spec;
  lifecycle::PriorState prior;
  // `repository_files` will keep its value.
  bool same_files = false;
};

// Contacts neither Git nor the cluster.
Result<bool> RendersSameFiles(const Planning& planning, const lifecycle::Spec& spec,
                              const lifecycle::PriorState& prior) {
  const tf::Change& change = planning.change;
  const manifests::FileRecord recorded = prior.file_record();
  if (spec.git_owns_files() || prior.spec.git_owns_files())
    return spec.git_owns_files() == prior.spec.git_owns_files() &&
           prior.record.IsAt(spec.files.sync);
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
  update.spec = TRY(ToBootstrapSpec(planning.change, planning.private_state, update.git));
  update.prior =
      TRY(ToBootstrapPriorState(planning.change.prior, planning.private_state, update.git));
  update.same_files = TRY(RendersSameFiles(planning, update.spec, update.prior));
  return update;
}

// The outcome that the plan may promise, or nothing if the apply could turn out otherwise.
// Terraform plans twice and requires the same values, so they come from the commit that the refresh
// saw. `current` is the outcome at the branch's present tip.
Result<std::optional<Outcome>> StableOutcome(const Planning& planning,
                                             const lifecycle::Operation& operation,
                                             const lifecycle::Request& request,
                                             std::optional<Outcome> current) {
  const std::string seen = planning.private_state.SeenCommit(operation.environment.git);
  if (seen.empty() || ReleaseMayChange(planning.change.planned, request.spec)) return std::nullopt;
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
Status PlanUnknownOutcome(tf::Change& change, bool same_files, Value changes = Value::Unknown()) {
  change.planned.Put(attr::kChanges, std::move(changes));
  change.planned.Put(attr::kRepositoryFiles,
                     same_files ? change.prior[attr::kRepositoryFiles] : Value::Unknown());
  change.planned.Put(attr::kObjects, Value::Unknown());
  return {};
}

Status PlanKnownOutcome(Planning& planning, const Update& update, const lifecycle::Request& request,
                        Outcome outcome) {
  if (update.spec.git_owns_files()) {
    outcome.files.clear();
    outcome.objects.clear();
  }
  // On a move to another branch or URL, a kustomization.yaml that Git owns is copied from the old
  // branch as it is at apply time.
  const bool copies_patches =
      !update.prior.record.IsAt(update.spec.files.sync) &&
      !outcome.files.contains(TRY(manifests::PathsOf(update.spec.files)).kustomization);
  const bool is_stable = !outcome.objects_may_change && !copies_patches;
  const bool knows_objects = is_stable && !planning.private_state.RefreshWasSkipped();
  Value& planned = planning.change.planned;
  planned.Put(attr::kChanges, Value::StringList(is_stable ? outcome.changes
                                                          : lifecycle::ListStatedChanges(request)));
  planned.Put(attr::kRepositoryFiles, ToRepositoryFiles(planned, outcome.files));
  planned.Put(attr::kObjects, knows_objects ? Value::StringMap(outcome.objects) : Value::Unknown());
  return {};
}

}  // namespace

Status PlanBootstrapUpdate(Planning& planning) {
  tf::Change& change = planning.change;
  if (!change.config.IsWhollyKnown() || !FileInputsAreKnown(planning.services.git())) {
    return PlanUnknownOutcome(change, /*same_files=*/false);
  }
  const Update update = TRY(ToUpdate(planning));
  if (!planning.CanConnect()) return PlanUnknownOutcome(change, update.same_files);
  if (update.same_files && planning.only_saves_state) return {};

  const lifecycle::Environment environment = TRY(planning.Environment());
  const lifecycle::Operation operation{planning.context, environment, planning.warnings};
  // Only the files show a change to the provider block, such as a new branch.
  const bool is_unchanged =
      planning.attributes_are_unchanged &&
      (update.spec.git_owns_files() ? update.same_files
                                    : TRY(manifests::AllButComponentsAreUnchanged(
                                          update.spec.files, update.prior.file_record())));
  const lifecycle::Request request{.spec = update.spec,
                                   .prior = &update.prior,
                                   .may_precede_destroy = is_unchanged,
                                   .stated_changes = planning.stated_changes};
  std::optional<Outcome> outcome = TRY(CheckUpdate(planning, operation, request));

  // While Flux is paused, an apply that changes no file repairs only the drift that state lists.
  if (update.same_files && planning.private_state.RefreshSawPause()) {
    if (change.prior[attr::kDrift].items().empty()) return {};
    return PlanUnknownOutcome(change, /*same_files=*/true,
                              Value::StringList(planning.stated_changes));
  }
  outcome = TRY(StableOutcome(planning, operation, request, std::move(outcome)));
  if (outcome) return PlanKnownOutcome(planning, update, request, *std::move(outcome));
  return PlanUnknownOutcome(change, update.same_files && !UsesLocalRelease(update.spec),
                            Value::StringList(lifecycle::ListStatedChanges(request)));
}

}  // namespace flux::provider
