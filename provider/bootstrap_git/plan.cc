#include "provider/bootstrap_git/plan.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/namespace_change.h"
#include "internal/bootstrap/preflight.h"
#include "internal/bootstrap/uninstall.h"
#include "provider/bootstrap_git/model.h"
#include "provider/git_settings.h"
#include "provider/rendering.h"
#include "provider/timeouts.h"

namespace flux::provider {
namespace {

using tf::Value;

// Terraform plans an update even of a resource that it then replaces or destroys, and does not say
// so.
constexpr std::string_view kIfNotAnUpdate =
    "\n\nIf you mean to destroy this resource, or to replace it with -replace or "
    "replace_triggered_by, Terraform still plans "
    "this update first. Run `terraform destroy -refresh=false`, with -target for this resource "
    "alone, and then apply if it is to be replaced.";

std::string VersionWhenUnset(const Value& prior, const tf::PrivateData& notes) {
  const release::Version embedded = release::EmbeddedVersion();
  const std::string installed = InstalledVersion(prior, notes);
  const Result<release::Version> current = release::ParseVersion(installed);
  return current && *current > embedded ? installed : embedded.ToString();
}

bool IsSameText(const Value& a, const Value& b) {
  return a.has_value() && b.has_value() &&
         bootstrap::FileDigest(a.AsString()) == bootstrap::FileDigest(b.AsString());
}

// A checkout on Windows gives the same YAML with CRLF. Terraform lets a plan keep a prior value
// that means the same as the configured one.
void KeepPriorSpelling(tf::Change& change) {
  constexpr const char* kOverride = "kustomization_override";
  constexpr const char* kFiles = "additional_files";
  if (IsSameText(change.planned[kOverride], change.prior[kOverride])) {
    change.planned.Put(kOverride, change.prior[kOverride]);
  }
  const auto same_file = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.has_value() && b.second.has_value() &&
           bootstrap::IsSameFile(a.first, a.second.AsString(), b.second.AsString());
  };
  if (change.planned[kFiles].has_value() && change.prior[kFiles].has_value() &&
      std::ranges::equal(change.planned[kFiles].members(), change.prior[kFiles].members(),
                         same_file)) {
    change.planned.Put(kFiles, change.prior[kFiles]);
  }
}

class Planner {
 public:
  Planner(Services& services, tf::Operation& operation, tf::Change& change, Warnings& warnings)
      : services_(services),
        notes_(operation.private_data),
        change_(change),
        warnings_(warnings),
        kubernetes_(change.destroys() ? change.prior["kubernetes"] : change.config["kubernetes"]),
        context_(WithTimeoutOf(operation.context, change.planned, "read")) {}

  // A preview that cannot find out must not stand in the way: the destroy reports the same fault.
  Status PlanDestroy() {
    if (!CanConnect()) return {};
    const Result<bootstrap::Environment> environment = services_.Environment(kubernetes_);
    if (!environment) return {};
    const bootstrap::Record record = TRY(ToRecord(change_.prior, notes_, environment->git));
    const Result<bool> uninstalls =
        bootstrap::PreviewUninstall({context_, *environment, warnings_}, record);
    if (!uninstalls) return OnlyIfRefusal(uninstalls.error());
    if (!*uninstalls) return {};
    if (record.spec.delete_git_manifests) TRY(ClaimFormerFiles(/*leaves_them=*/true));
    return services_.claims().ClaimFlux(environment->cluster->address(),
                                        record.spec.namespace_name(), RunClaims::Use::kUninstalls);
  }

  // The create that follows is planned with no knowledge of the old namespace.
  Status PlanNamespaceChange() {
    if (!change_.config.IsWhollyKnown() || !CanConnect()) return {};
    const Result<bootstrap::Environment> environment = services_.Environment(kubernetes_);
    if (!environment) return {};
    const bootstrap::Spec spec = TRY(ToSpec(change_, notes_, environment->git));
    const bootstrap::Record record = TRY(ToRecord(change_.prior, notes_, environment->git));
    Warnings repeated_by_the_create;
    const Status checked = bootstrap::CheckNamespaceChange(
        {context_, *environment, repeated_by_the_create}, spec, record);
    return checked ? checked : OnlyIfRefusal(checked.error());
  }

  // The files stay unknown, or the plan would print all ten thousand lines of them.
  Status PlanCreate() {
    if (!change_.config.IsWhollyKnown() || !CanConnect()) return {};
    const Result<bootstrap::Environment> environment = services_.Environment(kubernetes_);
    if (!environment) return Postpone(environment.error());
    const bootstrap::Spec spec = TRY(ToSpec(change_, notes_, environment->git));
    const auto outcome = bootstrap::Preflight({context_, *environment, warnings_},
                                              {.spec = spec, .is_replacement = change_.replaces});
    if (outcome) return {};
    TRY(OnlyIfRefusal(outcome.error()));
    return Postpone(outcome.error());
  }

  Status PlanUpdate() {
    if (!change_.config.IsWhollyKnown() || !DecidesFiles(services_.git())) {
      Plan(Value::Unknown(), Value::Unknown());
      return {};
    }
    const bootstrap::GitSettings git = TRY(ToGitSettings(services_.git()));
    const bootstrap::Spec spec = TRY(ToSpec(change_, notes_, git));
    const bootstrap::Record record = TRY(ToRecord(change_.prior, notes_, git));
    const bool same_files = TRY(RendersSameFiles(spec, record));
    if (!CanConnect()) {
      Plan(same_files ? change_.prior["repository_files"] : Value::Unknown(), Value::Unknown());
      return {};
    }
    const bool observed = notes_.Get(note::kUnobserved).empty();
    if (same_files && observed && IsBookkeeping(change_)) return {};
    // The cluster may be gone, even if the state still has drift from before.
    if (same_files && spec.allow_unreachable_destroy && KeepsSettings(change_) &&
        (!observed || !change_.prior["allow_unreachable_destroy"].AsBool())) {
      return {};
    }

    const bootstrap::Environment environment = TRY(services_.Environment(kubernetes_));
    const bootstrap::Task task{context_, environment, warnings_};
    // Only the files show a change to the provider's own settings, such as the branch.
    const bootstrap::Request request{
        .spec = spec,
        .previous = &record,
        .may_precede_destroy = KeepsSettingsApartFromGit() &&
                               TRY(bootstrap::AllButComponentsAreUnchanged(spec.files, record))};
    Result<std::optional<bootstrap::Outcome>> checked = bootstrap::Preflight(task, request);
    if (FailedWith(checked, ErrorCode::kInvalid)) checked.error().message += kIfNotAnUpdate;
    std::optional<bootstrap::Outcome> outcome = TRY(std::move(checked));
    const std::string seen = SeenCommit(git, notes_);
    const bool saw_pause = !notes_.Get(note::kPaused).empty();
    if (outcome && observed && !saw_pause) TRY(CheckEndsNoNewPause(*outcome, seen));
    // The differences that a pause leaves alone are not this plan's to show.
    if (same_files && saw_pause && change_.prior["drift"].items().empty()) return {};
    if (same_files && saw_pause) {
      Plan(change_.prior["repository_files"], Value::Unknown());
      return {};
    }

    // A release could come out, or a local one be edited, before the apply.
    const bootstrap::ComponentsSpec& components = spec.files.components;
    const bool is_local =
        !components.embedded && release::IsLocalDirectory(components.manifests_path);
    if (seen.empty() || is_local ||
        (FollowsLatest(change_.planned) && components.version == release::kLatest)) {
      outcome.reset();
    } else if (!outcome || outcome->commit != seen) {
      outcome = TRY(OutcomeAtSeenCommit(task, request, seen));
    }
    if (!outcome) {
      Plan(same_files && !is_local ? change_.prior["repository_files"] : Value::Unknown(),
           Value::Unknown());
      return {};
    }
    // A kustomization.yaml that Git owns is copied from the former branch as that is at the time.
    const bool copies_patches =
        !record.provenance.IsAt(spec.files.sync) &&
        !outcome->files.contains(TRY(bootstrap::PathsOf(spec.files)).kustomization);
    const bool knows_objects = observed && !outcome->objects_may_change && !copies_patches;
    Plan(FilesValue(change_.planned, outcome->files),
         knows_objects ? Value::StringMap(outcome->objects) : Value::Unknown());
    return {};
  }

  // Needs no connection, since a fleet's new cluster is often created by the same apply.
  Status Claim() {
    const Value& ns = change_.planned["namespace"];
    RunClaims::Writer writer{"a cluster that is not known yet", change_.creates()};
    if (services_.ClusterIsKnown(kubernetes_)) {
      if (const auto cluster = services_.Cluster(kubernetes_)) {
        const std::string& address = (*cluster)->address();
        writer.cluster = "the cluster at " + address;
        if (!ns.is_unknown())
          TRY(services_.claims().ClaimFlux(address, ns.AsString(), RunClaims::Use::kManages));
      }
    }
    if (!change_.creates()) TRY(ClaimFormerFiles(change_.planned["path"] != change_.prior["path"]));
    const Value& mode = change_.planned["git_mode"];
    const Value& branch = services_.git()["branch"];
    if (!Value::List({change_.planned["path"], ns, mode, branch}).IsWhollyKnown() ||
        mode.AsString() == "read_only") {
      return {};
    }
    return services_.claims().ClaimFiles(TRY(PlaceOfFiles(change_.planned, branch.AsString())),
                                         writer);
  }

 private:
  Status ClaimFormerFiles(bool leaves_them) {
    const bool reads = change_.prior["git_mode"].AsString() == "read_only";
    if (reads ? change_.destroys() || !notes_.Get(note::kMarked).empty() : !leaves_them) return {};
    return services_.claims().ClaimReadFiles(
        TRY(PlaceOfFiles(change_.prior, services_.git()["branch"].AsString())),
        reads ? RunClaims::Use::kManages : RunClaims::Use::kUninstalls);
  }

  // Reaches neither Git nor the cluster.
  Result<bool> RendersSameFiles(const bootstrap::Spec& spec, const bootstrap::Record& record) {
    if (change_.planned["repository_files_mode"] != change_.prior["repository_files_mode"])
      return false;
    const bootstrap::ComponentsSpec& components = spec.files.components;
    if (components.embedded || !release::IsLocalDirectory(components.manifests_path))
      return bootstrap::FilesAreUnchanged(spec.files, record);
    if (!TRY(bootstrap::AllButComponentsAreUnchanged(spec.files, record))) return false;
    const std::string path = TRY(bootstrap::PathsOf(spec.files)).components;
    const Result<FileMap> files =
        bootstrap::RenderFiles(context_, TRY(services_.Sources()), spec.files, &record, nullptr);
    return files && TRY(bootstrap::IsAsRecorded(record, path, files->at(path)));
  }

  // A version that a refresh took from Git is no change to the configuration.
  bool KeepsSettingsApartFromGit() const {
    const bool keeps_version =
        change_.planned["version"].AsString() == notes_.Get(note::kVersionBeforeGit);
    return KeepsSettings({.prior = change_.prior,
                          .planned = keeps_version
                                         ? change_.planned.With("version", change_.prior["version"])
                                         : change_.planned});
  }

  static Result<std::optional<bootstrap::Outcome>> OutcomeAtSeenCommit(
      const bootstrap::Task& task, const bootstrap::Request& request, const std::string& commit) {
    Result<std::optional<bootstrap::Outcome>> outcome = bootstrap::OutcomeAt(task, request, commit);
    if (!FailedWith(outcome, ErrorCode::kNotFound)) return outcome;
    return std::unexpected(Error{ErrorCode::kConflict,
                                 fmt::format("The last refresh saw commit {}, which the repository "
                                             "no longer has. Make a new plan, with a refresh.",
                                             commit),
                                 "The plan is stale"});
  }

  // For a plan whose refresh saw no pause, and which therefore may not have warned of ending one.
  static Status CheckEndsNoNewPause(const bootstrap::Outcome& outcome,
                                    const std::string& seen_commit) {
    for (const checks::Pause& pause : outcome.ended_pauses) {
      if (pause.origin == checks::Pause::Origin::kCommit && outcome.commit == seen_commit) continue;
      return std::unexpected(
          Error{ErrorCode::kConflict,
                fmt::format(
                    "Since the last refresh, someone has paused Flux by stopping {}, and this "
                    "change would undo that. Nothing was changed. Make a new plan, with a refresh.",
                    pause.object.ToString()),
                "The plan is stale"});
    }
    return {};
  }

  static Status OnlyIfRefusal(const Error& error) {
    if (error.code != ErrorCode::kInvalid && error.code != ErrorCode::kCancelled) return {};
    return std::unexpected(error);
  }

  bool CanConnect() const {
    return services_.git().IsWhollyKnown() && services_.ClusterIsKnown(kubernetes_);
  }

  void Plan(Value files, Value objects) {
    change_.planned.Put("repository_files", std::move(files));
    change_.planned.Put("objects", std::move(objects));
  }

  // An address can be known before what it names exists, when the same apply creates that.
  Status Postpone(const Error& cause) {
    warnings_.push_back({"The bootstrap cannot be checked yet",
                         cause.message + "\n\nIf this apply does not put that right first, it will "
                                         "stop before Flux is installed."});
    return {};
  }

  Services& services_;
  const tf::PrivateData& notes_;
  tf::Change& change_;
  Warnings& warnings_;
  const Value kubernetes_;
  const Context context_;
};

}  // namespace

Status PlanBootstrapGit(Services& services, tf::Operation& operation, tf::Change& change) {
  Warnings warnings;
  Planner planner(services, operation, change, warnings);
  if (change.destroys()) return Reporting(operation, warnings, planner.PlanDestroy());

  WarnOfEmptyControllers(change.config, change.prior, operation.diagnostics);
  TRY(services.RequireGit());
  TRY(services.RequireCluster(change.config["kubernetes"]));
  if (change.config["version"].is_null()) {
    change.planned.Put("version", VersionWhenUnset(change.prior, operation.private_data));
  }
  change.planned.Put("drift", Value::List());
  if (!change.creates() && !change.requires_replace.empty()) return planner.PlanNamespaceChange();
  TRY(planner.Claim());
  if (change.creates()) {
    operation.private_data.Set(note::kPlannedAsNew, "true");
    return Reporting(operation, warnings, planner.PlanCreate());
  }
  KeepPriorSpelling(change);
  return Reporting(operation, warnings, planner.PlanUpdate());
}

}  // namespace flux::provider
