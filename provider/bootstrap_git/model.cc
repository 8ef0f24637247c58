#include "provider/bootstrap_git/model.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/repository.h"
#include "internal/manifests/recover.h"
#include "provider/rendering.h"

namespace flux::provider {
namespace {

using tf::Value;

bool HoldsDigests(const Value& attributes) {
  return attributes["repository_files_mode"].AsString() == "digest";
}

std::string HostKeyAlgorithms(const bootstrap::GitSettings& git) {
  const git::Access& access = git.cluster_access();
  return fmt::format("[{}]",
                     access.url.scheme == "ssh" ? Join(access.ssh.host_key_algorithms, ",") : "");
}

// The user's own arguments come after it, and so win.
void PassOnHostKeyAlgorithms(std::string_view bracketed, bootstrap::Spec& spec) {
  if (bracketed.size() <= 2 || spec.read_only) return;
  std::vector<std::string>& args =
      spec.files.components.options.controllers["source-controller"].args;
  args.insert(args.begin(),
              fmt::format("--ssh-hostkey-algos={}", bracketed.substr(1, bracketed.size() - 2)));
}

std::string PushedPlace(const bootstrap::GitSettings& git) {
  return fmt::format(" {} {}", git.branch, bootstrap::SyncUrl(git.push));
}

bootstrap::WaitFor ToWaitFor(const std::string& name) {
  if (name == "none") return bootstrap::WaitFor::kNone;
  return name == "tree" ? bootstrap::WaitFor::kTree : bootstrap::WaitFor::kSync;
}

Result<bootstrap::Spec> SpecOf(const Value& attributes, const bootstrap::GitSettings& git) {
  bootstrap::Spec spec{.files = TRY(ToFilesSpec(attributes))};
  spec.manage_source_secret = !attributes["disable_secret_creation"].AsBool();
  spec.registry_credentials = Secret(attributes["registry_credentials"].AsString());
  spec.manage_pull_secret = !attributes["image_pull_secret"].is_null() &&
                            (!spec.registry_credentials.empty() ||
                             !attributes["registry_credentials_wo_version"].is_null());
  spec.read_only = attributes["git_mode"].AsString() == "read_only";
  spec.wait_for = ToWaitFor(attributes["wait_for"].AsString());
  spec.allow_prune = attributes["allow_prune"].AsBool();
  spec.allow_downgrade = attributes["allow_downgrade"].AsBool();
  spec.keep_namespace = attributes["keep_namespace"].AsBool();
  spec.delete_git_manifests = attributes["delete_git_manifests"].AsBool();
  spec.prune_on_destroy = attributes["prune_on_destroy"].AsBool();
  spec.allow_unreachable_destroy = attributes["allow_unreachable_destroy"].AsBool();

  const git::Access& reader = git.cluster_access();
  bootstrap::FilesSpec& files = spec.files;
  files.keep_kustomization = attributes["keep_kustomization"].AsBool();
  files.anonymous = spec.manage_source_secret && bootstrap::IsAnonymous(reader);
  files.sync.url = bootstrap::SyncUrl(reader);
  files.sync.branch = git.branch;
  files.sync.github_app = spec.manage_source_secret && reader.http.github_app.has_value();
  return spec;
}

}  // namespace

Result<bootstrap::Spec> ToSpec(const tf::Change& change, const tf::PrivateData& notes,
                               const bootstrap::GitSettings& git) {
  bootstrap::Spec spec = TRY(SpecOf(change.planned, git));
  if (const std::string& login = change.config["registry_credentials_wo"].AsString();
      !login.empty()) {
    spec.registry_credentials = Secret(login);
    spec.manage_pull_secret = true;
  } else {
    spec.manage_pull_secret = !spec.registry_credentials.empty();
  }
  PassOnHostKeyAlgorithms(HostKeyAlgorithms(git), spec);
  if (FollowsLatest(change.planned) && FollowsLatest(change.prior) &&
      change.planned["manifests_path"] == change.prior["manifests_path"]) {
    const std::string latest = notes.Get(note::kLatestVersion);
    spec.files.components.version = latest.empty() ? InstalledVersion(change.prior, notes) : latest;
  }
  return spec;
}

Result<bootstrap::Record> ToRecord(const Value& state, const tf::PrivateData& notes,
                                   const bootstrap::GitSettings& git) {
  bootstrap::Record record{.spec = TRY(SpecOf(state, git))};
  if (FollowsLatest(state)) record.spec.files.components.version = InstalledVersion(state, notes);
  const std::string algorithms = notes.Get(note::kHostKeyAlgorithms);
  PassOnHostKeyAlgorithms(algorithms.empty() ? HostKeyAlgorithms(git) : algorithms, record.spec);
  const auto is_set = [&](const char* key) { return !notes.Get(key).empty(); };
  record.provenance = {.identity = {notes.Get(note::kCluster), notes.Get(note::kOwner)},
                       .url = notes.Get(note::kUrl),
                       .branch = notes.Get(note::kBranch),
                       .push_host_keys = notes.Get(note::kPushHostKeys),
                       .is_marked = is_set(note::kMarked),
                       .namespace_is_foreign = is_set(note::kForeignNamespace),
                       .kustomization_is_foreign = is_set(note::kForeignKustomization),
                       .secret_is_foreign = is_set(note::kForeignSecret)};
  // Only the Go provider's state has had no private data, and that has no `objects` either.
  if (!is_set(note::kHostKeyAlgorithms) && !is_set(note::kOwner) && state["objects"].has_value()) {
    record.provenance.was_dropped = true;
    record.provenance.secret_is_foreign = true;
    record.provenance.kustomization_is_foreign = true;
  }

  const FileMap files = state["repository_files"].AsStringMap();
  if (!HoldsDigests(state)) {
    record.files = bootstrap::RecordFiles(files);
    return record;
  }
  for (const auto& [path, digest] : files) record.files[path].digest = digest;
  return record;
}

void NoteApplied(const bootstrap::Spec& spec, const bootstrap::GitSettings& git,
                 const bootstrap::Provenance& provenance, tf::PrivateData& notes) {
  notes.Set(note::kInstalledVersion, spec.files.components.version);
  notes.Set(note::kLatestVersion, "");
  notes.Set(note::kHostKeyAlgorithms, HostKeyAlgorithms(git));
  notes.Set(note::kUnobserved, "");
  notes.Set(note::kVersionBeforeGit, "");
  notes.Set(note::kPaused, "");
  notes.Set(note::kPlannedAsNew, "");
  NoteProvenance(provenance, notes);
}

void NoteProvenance(const bootstrap::Provenance& provenance, tf::PrivateData& notes) {
  const auto set_flag = [&](const char* key, bool flag) { notes.Set(key, flag ? "true" : ""); };
  notes.Set(note::kCluster, provenance.identity.cluster_id);
  notes.Set(note::kOwner, provenance.identity.owner);
  notes.Set(note::kUrl, provenance.url);
  notes.Set(note::kBranch, provenance.branch);
  notes.Set(note::kPushHostKeys, provenance.push_host_keys);
  set_flag(note::kMarked, provenance.is_marked);
  set_flag(note::kForeignNamespace, provenance.namespace_is_foreign);
  set_flag(note::kForeignKustomization, provenance.kustomization_is_foreign);
  set_flag(note::kForeignSecret, provenance.secret_is_foreign);
}

void NoteSeenCommit(const std::string& commit, const bootstrap::GitSettings& git,
                    tf::PrivateData& notes) {
  notes.Set(note::kSeenCommit, commit.empty() ? "" : commit + PushedPlace(git));
}

std::string SeenCommit(const bootstrap::GitSettings& git, const tf::PrivateData& notes) {
  const std::string noted = notes.Get(note::kSeenCommit);
  std::string_view commit = noted;
  return ConsumeSuffix(commit, PushedPlace(git)) ? std::string(commit) : "";
}

std::string InstalledVersion(const Value& state, const tf::PrivateData& notes) {
  const std::string& configured = state["version"].AsString();
  if (configured != release::kLatest) return configured;
  if (std::string noted = notes.Get(note::kInstalledVersion); !noted.empty()) return noted;
  for (const auto& [path, content] : state["repository_files"].members()) {
    if (!path.ends_with(manifests::kComponentsFile)) continue;
    const auto recovered = manifests::RecoverComponents(content.AsString());
    if (recovered && recovered->version) return recovered->version->ToString();
  }
  return configured;
}

bool FollowsLatest(const Value& attributes) {
  return attributes["version"].AsString() == release::kLatest &&
         !attributes["embedded_manifests"].AsBool();
}

Result<std::string> PlaceOfFiles(const Value& attributes, const std::string& branch) {
  const manifests::FilePaths paths =
      TRY(manifests::PathsFor(attributes["path"].AsString(), attributes["namespace"].AsString()));
  return fmt::format("{} on branch {}", paths.directory, Quote(branch));
}

Value FilesValue(const Value& attributes, const FileMap& files) {
  if (!HoldsDigests(attributes)) return Value::StringMap(files);
  Value::StringMembers digests;
  for (const auto& [path, content] : files) digests[path] = bootstrap::FileDigest(content);
  return Value::StringMap(digests);
}

bool IsBookkeeping(const tf::Change& change) {
  Value rest = change.planned;
  for (const char* name :
       {"allow_downgrade", "allow_prune", "allow_unreachable_destroy", "delete_git_manifests",
        "keep_namespace", "prune_on_destroy", "timeouts"}) {
    rest.Put(name, change.prior[name]);
  }
  return rest == change.prior;
}

bool KeepsSettings(const tf::Change& change) {
  return IsBookkeeping(
      {.prior = change.prior, .planned = change.planned.With("drift", change.prior["drift"])});
}

}  // namespace flux::provider
