#include "provider/bootstrap_git/plan.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/namespace_removal.h"
#include "internal/bootstrap/preflight.h"
#include "provider/bootstrap_git/model.h"
#include "provider/git_settings.h"
#include "provider/timeouts.h"

namespace flux::provider {
namespace {

using tf::Value;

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

// A checkout on Windows gives the same files with CRLF. Terraform lets a plan keep a prior value
// that means the same as the configured one.
void KeepPriorSpelling(tf::Change& change) {
  constexpr const char* kOverride = "kustomization_override";
  constexpr const char* kFiles = "additional_files";
  if (IsSameText(change.planned[kOverride], change.prior[kOverride])) {
    change.planned.Put(kOverride, change.prior[kOverride]);
  }
  const auto same_file = [](const auto& a, const auto& b) {
    return a.first == b.first && IsSameText(a.second, b.second);
  };
  if (change.planned[kFiles].has_value() && change.prior[kFiles].has_value() &&
      std::ranges::equal(change.planned[kFiles].members(), change.prior[kFiles].members(),
                         same_file)) {
    change.planned.Put(kFiles, change.prior[kFiles]);
  }
}

class Planner {
 public:
  Planner(Services& services, tf::Operation& operation, tf::Change& change,
          readiness::Warnings& warnings)
      : services_(services),
        notes_(operation.private_data),
        change_(change),
        warnings_(warnings),
        kubernetes_(change.destroys() ? change.prior["kubernetes"] : change.config["kubernetes"]),
        context_(WithTimeoutOf(operation.context, change.planned, "read")) {}

  // A preview that fails must not stand in the way: the destroy reports the same fault.
  Status PlanDestroy() {
    if (!CanConnect()) return {};
    const Result<bootstrap::Environment> environment = services_.Environment(kubernetes_);
    if (!environment) return {};
    const bootstrap::Record record = TRY(ToRecord(change_.prior, notes_, environment->git));
    const Status previewed =
        bootstrap::PreviewUninstall({context_, *environment, warnings_}, record);
    return FailedWith(previewed, ErrorCode::kCancelled) ? previewed : Status();
  }

  // The files stay unknown, or the plan would print all ten thousand lines of them.
  Status PlanCreate() {
    if (!change_.config.IsWhollyKnown() || !CanConnect()) return {};
    const Result<bootstrap::Environment> environment = services_.Environment(kubernetes_);
    if (!environment) return Postpone(environment.error());
    const bootstrap::Spec spec = TRY(ToSpec(change_, notes_, environment->git));
    const auto outcome = bootstrap::Preflight({context_, *environment, warnings_}, {spec, nullptr});
    if (outcome) return {};
    if (FailedWith(outcome, ErrorCode::kInvalid) || FailedWith(outcome, ErrorCode::kCancelled)) {
      return std::unexpected(outcome.error());
    }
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
    const bool same_files =
        TRY(bootstrap::FilesAreUnchanged(spec.files, record)) &&
        change_.planned["repository_files_mode"] == change_.prior["repository_files_mode"];
    if (!CanConnect()) {
      Plan(same_files ? change_.prior["repository_files"] : Value::Unknown(), Value::Unknown());
      return {};
    }

    const bootstrap::Environment environment = TRY(services_.Environment(kubernetes_));
    const bool observed = notes_.Get(note::kUnobserved).empty();
    if (observed && same_files && IsBookkeeping(change_)) return {};

    const bootstrap::Outcome outcome =
        TRY(bootstrap::Preflight({context_, environment, warnings_}, {spec, &record}));
    if (FollowsLatest(change_.planned) && spec.files.components.version == release::kLatest) {
      Plan(Value::Unknown(), Value::Unknown());  // a release could come out before the apply
    } else {
      Plan(FilesValue(change_.planned, outcome.files),
           observed ? Value::StringMap(outcome.objects) : Value::Unknown());
    }
    return {};
  }

  // Needs no connection, since a fleet's new cluster is often created by the same apply.
  Status ClaimPath() {
    const Value& path = change_.planned["path"];
    const Value& ns = change_.planned["namespace"];
    const Value& mode = change_.planned["git_mode"];
    const Value& branch = services_.git()["branch"];
    if (!Value::List({path, ns, mode, branch}).IsWhollyKnown() || mode.AsString() == "read_only") {
      return {};
    }
    PathClaims::Claimant claimant{"a cluster that is not known yet", change_.creates()};
    if (services_.ClusterIsKnown(kubernetes_)) {
      const auto cluster = services_.Cluster(kubernetes_);
      if (cluster) claimant.cluster = "the cluster at " + (*cluster)->address();
    }
    const manifests::FilePaths paths = TRY(manifests::PathsFor(path.AsString(), ns.AsString()));
    return services_.path_claims().Claim(
        fmt::format("{} on branch {}", paths.directory, Quote(branch.AsString())), claimant);
  }

 private:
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
  readiness::Warnings& warnings_;
  const Value kubernetes_;
  const Context context_;
};

}  // namespace

Status PlanBootstrapGit(Services& services, tf::Operation& operation, tf::Change& change) {
  readiness::Warnings warnings;
  Planner planner(services, operation, change, warnings);
  if (change.destroys()) return Reporting(operation, warnings, planner.PlanDestroy());

  TRY(services.RequireGit());
  TRY(services.RequireCluster(change.config["kubernetes"]));
  if (change.config["version"].is_null()) {
    change.planned.Put("version", VersionWhenUnset(change.prior, operation.private_data));
  }
  change.planned.Put("drift", Value::List());
  if (!change.creates() && !change.requires_replace.empty()) return {};  // the create comes next
  TRY(planner.ClaimPath());
  if (change.creates()) return Reporting(operation, warnings, planner.PlanCreate());
  KeepPriorSpelling(change);
  return Reporting(operation, warnings, planner.PlanUpdate());
}

}  // namespace flux::provider
