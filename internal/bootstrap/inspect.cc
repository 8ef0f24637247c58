#include "internal/bootstrap/inspect.h"

#include <set>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/repository.h"
#include "internal/bootstrap/standing.h"
#include "internal/cluster/objects.h"
#include "internal/document/json.h"
#include "internal/manifests/recover.h"

namespace flux::bootstrap {
namespace {

Result<std::vector<Node>> ListFluxParts(const Task& task, std::string api_version, std::string kind,
                                        std::string ns) {
  return cluster::ListOrEmpty(task, {.api_version = std::move(api_version),
                                     .kind = std::move(kind),
                                     .ns = std::move(ns),
                                     .label_selector = std::string(cluster::kPartOfFlux)});
}

Status ExplainMissingFlux(const Task& task, const std::string& ns) {
  std::set<std::string> namespaces;
  for (const Node& controller : TRY(ListFluxParts(task, "apps/v1", "Deployment", ""))) {
    namespaces.insert(Quote(ObjectRef::Of(controller).ns));
  }
  return Refuse(
      "There is no Flux to import",
      fmt::format("The import ID is the namespace that Flux runs in, and {} holds no Flux. "
                  "{}.",
                  Quote(ns),
                  namespaces.empty() ? "Nor does any other namespace of this cluster"
                                     : "Flux runs in " + Join(namespaces, ", ")));
}

Status ExplainMissingSync(const Task& task, const std::string& ns) {
  std::vector<std::string> found;
  for (const ObjectRef& kind : {cluster::SourceRef(ns), cluster::RootRef(ns)}) {
    for (const Node& object : TRY(cluster::ListOrEmpty(
             task, {kind.api_version, kind.kind, ns, "", "", /*metadata_only=*/true}))) {
      found.push_back(ObjectRef::Of(object).ToString());
    }
  }
  return Refuse(
      "This Flux was not bootstrapped in a way that can be imported",
      fmt::format("A bootstrap has {} and {}, both named after their namespace. The "
                  "namespace holds {}{}",
                  cluster::SourceRef(ns).ToString(), cluster::RootRef(ns).ToString(),
                  found.empty() ? "no object of either kind." : "these:", Bullets(found)));
}

// "user:password", or nothing if the Secret has no entry for the registry.
Secret RegistryCredentialsIn(const Node& secret, std::string_view registry) {
  const std::string json =
      Base64Decode(secret["data"][".dockerconfigjson"].AsString()).value_or("");
  const Node config = document::ParseJson(json).value_or(Node());
  for (const auto& [server, login] : config["auths"].members()) {
    if (registry.starts_with(server))
      return Secret(Base64Decode(login["auth"].AsString()).value_or(""));
  }
  return {};
}

Result<manifests::RecoveredComponents> RecoverComponents(const Task& task,
                                                         const Installation& installation,
                                                         const std::string* in_git) {
  if (in_git != nullptr) {
    if (auto recovered = manifests::RecoverComponents(*in_git)) return recovered;
  }
  std::vector<Node> objects = TRY(ListFluxParts(task, "networking.k8s.io/v1", "NetworkPolicy",
                                                cluster::NameOf(installation.namespace_object)));
  objects.insert(objects.end(), installation.controllers.begin(), installation.controllers.end());
  return manifests::RecoverComponents(objects);
}

}  // namespace

Result<Record> Inspect(const Task& task, const std::string& namespace_name) {
  const std::string& ns = namespace_name;
  if (ns.contains('/')) TRY(ExplainMissingFlux(task, ns));  // as other providers write IDs
  const Installation installation =
      TRY(WithSummary(kCannotReadCluster, ReadInstallation(task, ns)));
  const checks::FoundFlux found = DescribeFound(task, ns, installation, /*is_new=*/true);
  if (!found.manager.empty()) TRY(checks::CheckMayCreate(checks::Ownership::kOtherFlux, found));
  if (installation.source.is_null() || installation.root.is_null()) {
    const bool has_flux = !installation.controllers.empty();
    TRY(has_flux ? ExplainMissingSync(task, ns) : ExplainMissingFlux(task, ns));
  }

  Record record;
  FilesSpec& files = record.spec.files;
  files.sync =
      TRY(manifests::RecoverSync(std::vector{installation.source, Unparked(installation.root)}));
  const std::string secret_name = files.sync.secret_name.empty() ? ns : files.sync.secret_name;
  const git::BranchTip tip = TRY(TRY(Repository::Open(task, ns, secret_name)).ReadTip(task));
  const manifests::FilePaths paths = TRY(PathsOf(files));
  FileMap in_git;
  for (const std::string& path : {paths.components, paths.sync, paths.kustomization}) {
    if (auto content = TRY(ReadIfPresent(*tip.snapshot.files, path))) in_git[path] = *content;
  }
  record.files = RecordFiles(in_git);

  if (in_git.contains(paths.sync)) {
    // A file that names another path was copied from there and patched. To take its word would
    // make the next apply a move, which removes the other cluster's files.
    const std::string path = files.sync.path;
    files.sync = manifests::RecoverSync(in_git.at(paths.sync)).value_or(files.sync);
    files.sync.path = path;
  }
  if (files.sync.secret_name.empty()) files.sync.secret_name = manifests::SyncOptions().secret_name;
  const manifests::RecoveredComponents components = TRY(RecoverComponents(
      task, installation,
      in_git.contains(paths.components) ? &in_git.at(paths.components) : nullptr));
  files.components.options = components.options;
  files.components.version =
      components.version ? components.version->ToString() : std::string(release::kLatest);
  if (in_git.contains(paths.kustomization) &&
      record.files.at(paths.kustomization).digest != FileDigest(manifests::kDefaultKustomization)) {
    files.kustomization_override = in_git.at(paths.kustomization);
  }
  if (const std::string& name = components.options.image_pull_secret; !name.empty()) {
    const Node secret = TRY(cluster::GetOrNull(task, cluster::SecretRef(ns, name)));
    record.spec.registry_credentials = RegistryCredentialsIn(secret, components.options.registry);
  }
  // An agent's keys cannot be given to the cluster, so its Secret must be someone else's.
  const git::Access& reader = task.environment.git.cluster_access();
  record.spec.manage_source_secret = reader.url.scheme != "ssh" || !reader.ssh.private_key.empty();
  record.provenance = {
      .identity = checks::IdentityIn(found, {found.cluster_id, found.claim.owner}),
      .url = files.sync.url,
      .branch = files.sync.branch,
      .is_marked = !found.claim.owner.empty(),
      .kustomization_is_foreign = !files.kustomization_override.empty(),
      .secret_is_foreign = true};  // the refresh that follows sees whether it is the configured one
  return record;
}

}  // namespace flux::bootstrap
