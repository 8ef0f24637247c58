#include "internal/lifecycle/import.h"

#include <set>

#include "internal/base/encoding.h"
#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/base/strings.h"
#include "internal/checks/found_flux.h"
#include "internal/checks/identity.h"
#include "internal/cluster/access.h"
#include "internal/cluster/claim.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/suspension.h"
#include "internal/document/json.h"
#include "internal/lifecycle/read.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/options.h"
#include "internal/manifests/paths.h"
#include "internal/manifests/recover.h"
#include "internal/release/source.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {
namespace {

Result<std::vector<Node>> ListFluxParts(const Operation& operation, std::string api_version,
                                        std::string kind, std::string ns) {
  return cluster::ListOrEmpty(operation, {.api_version = std::move(api_version),
                                          .kind = std::move(kind),
                                          .ns = std::move(ns),
                                          .label_selector = std::string(cluster::kPartOfFlux)});
}

Status ExplainMissingFlux(const Operation& operation, const std::string& ns) {
  std::set<std::string> namespaces;
  for (const Node& controller : TRY(ListFluxParts(operation, "apps/v1", "Deployment", ""))) {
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

Status ExplainMissingSync(const Operation& operation, const std::string& ns) {
  std::vector<std::string> found;
  for (const ObjectRef& kind : {cluster::SourceRef(ns), cluster::RootRef(ns)}) {
    for (const Node& object : TRY(cluster::ListOrEmpty(
             operation, {kind.api_version, kind.kind, ns, "", "", /*metadata_only=*/true}))) {
      found.push_back(ObjectRef::Of(object).ToString());
    }
  }
  return Refuse(
      "This Flux was not bootstrapped in a way that can be imported",
      fmt::format("A bootstrap has {} and {}, both named after their namespace. The "
                  "namespace holds {}{}\n\nImport a Flux with another kind of source, or with "
                  "none, as a flux_install.",
                  cluster::SourceRef(ns).ToString(), cluster::RootRef(ns).ToString(),
                  found.empty() ? "no object of either kind." : "these:", Bullets(found)));
}

// Returns "user:password", or an empty login if the Secret has no entry for the registry.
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

Result<manifests::RecoveredComponents> RecoverComponents(const Operation& operation,
                                                         const cluster::Installation& installation,
                                                         const std::string* in_git) {
  if (in_git != nullptr) {
    if (auto recovered = manifests::RecoverComponents(*in_git)) return recovered;
  }
  std::vector<Node> objects = TRY(ListFluxParts(operation, "networking.k8s.io/v1", "NetworkPolicy",
                                                cluster::NameOf(installation.namespace_object)));
  objects.insert(objects.end(), installation.controllers.begin(), installation.controllers.end());
  return manifests::RecoverComponents(objects);
}

Result<cluster::Installation> ReadImportedInstallation(const Operation& operation,
                                                       const std::string& ns) {
  if (ns.contains('/'))
    TRY(ExplainMissingFlux(operation, ns));  // other providers' IDs are namespace/name
  return WithSummary(cluster::kCannotReadCluster,
                     cluster::ReadInstallation(operation, ns, manifests::kGitRepository));
}

// Refuses a Flux that Helm or Flux Operator manages.
Result<InstallationRecord> RecordIdentity(const Operation& operation,
                                          const cluster::Installation& installation,
                                          const std::string& ns) {
  const checks::FoundFlux found =
      checks::DescribeFoundFlux(installation, ns, operation.cluster().address(),
                                cluster::SecondsSinceEpoch(), /*is_new=*/true);
  if (!found.manager.empty()) TRY(checks::CheckMayCreate(checks::Ownership::kOtherFlux, found));
  return InstallationRecord{
      .identity = checks::IdentityIn(found, {found.cluster_id, found.claim.owner}),
      .has_prune_labels = !found.claim.owner.empty()};
}

// Fills in the release, the controllers' options and the registry login.
Status RecoverComponentSettings(const Operation& operation,
                                const cluster::Installation& installation,
                                const std::string* in_git, Spec& spec) {
  const manifests::RecoveredComponents components =
      TRY(RecoverComponents(operation, installation, in_git));
  spec.files.components.options = components.options;
  spec.files.components.version =
      components.version ? components.version->ToString() : std::string(release::kLatest);
  if (const std::string& name = components.options.image_pull_secret; !name.empty()) {
    const Node secret =
        TRY(cluster::GetOrNull(operation, cluster::SecretRef(spec.namespace_name(), name)));
    // A supplied Secret may be write-only, so its content must stay out of the state.
    if (!cluster::IsSuppliedTo(secret, spec.namespace_name()))
      spec.registry_credentials = RegistryCredentialsIn(secret, components.options.registry);
  }
  return {};
}

}  // namespace

Result<PriorState> Import(const Operation& operation, const std::string& namespace_name) {
  const std::string& ns = namespace_name;
  const cluster::Installation installation = TRY(ReadImportedInstallation(operation, ns));
  PriorState prior;
  prior.record = TRY(RecordIdentity(operation, installation, ns));
  if (installation.source["kind"].AsString() != manifests::kGitRepository ||
      installation.root.is_null()) {
    const bool has_flux = !installation.controllers.empty();
    TRY(has_flux ? ExplainMissingSync(operation, ns) : ExplainMissingFlux(operation, ns));
  }

  manifests::FilesSpec& files = prior.spec.files;
  files.sync = TRY(manifests::RecoverSync(
      std::vector{installation.source, cluster::WithRealPath(installation.root)}));
  const std::string secret_name = files.sync.secret_name.empty() ? ns : files.sync.secret_name;
  const source::Revision tip =
      TRY(TRY(OpenRepository(operation, cluster::SecretRef(ns, secret_name)))
              .ReadBranch(operation.context))
          .tip;
  const manifests::FilePaths paths = TRY(manifests::PathsOf(files));
  FileMap in_git;
  for (const std::string& path : {paths.components, paths.sync, paths.kustomization}) {
    if (auto content = TRY(ReadIfPresent(*tip.files, path))) in_git[path] = *content;
  }
  prior.files = manifests::RecordFiles(in_git);

  if (in_git.contains(paths.sync)) {
    // A file that names another path was copied from there and patched. Trusting its path would
    // make the next apply a move, which removes the other cluster's files.
    const std::string path = files.sync.path;
    files.sync = manifests::RecoverSync(in_git.at(paths.sync)).value_or(files.sync);
    files.sync.path = path;
  }
  if (files.sync.secret_name.empty()) files.sync.secret_name = manifests::SyncOptions().secret_name;
  TRY(RecoverComponentSettings(
      operation, installation,
      in_git.contains(paths.components) ? &in_git.at(paths.components) : nullptr, prior.spec));
  if (in_git.contains(paths.kustomization) &&
      prior.files.at(paths.kustomization).digest !=
          manifests::FileDigest(manifests::kDefaultKustomization)) {
    files.kustomization_override = in_git.at(paths.kustomization);
  }
  // The cluster cannot use ssh-agent, so with no private key its Secret must be someone else's.
  prior.spec.manage_source_secret = !operation.environment.git.cluster_lacks_ssh_key();
  prior.record.url = files.sync.url;
  prior.record.branch = files.sync.branch;
  prior.record.kustomization_is_foreign = !files.kustomization_override.empty();
  prior.record.secret_is_foreign = true;  // until the next refresh has compared it
  return prior;
}

Result<PriorState> ImportWithoutGit(const Operation& operation, const std::string& namespace_name) {
  const std::string& ns = namespace_name;
  const cluster::Installation installation = TRY(ReadImportedInstallation(operation, ns));
  PriorState prior;
  prior.record = TRY(RecordIdentity(operation, installation, ns));
  if (installation.controllers.empty()) TRY(ExplainMissingFlux(operation, ns));

  manifests::SyncOptions& sync = prior.spec.files.sync;
  sync = {.namespace_name = ns, .kind = ""};
  if (const ObjectRef ref = cluster::SourceOf(installation.root); cluster::IsRootSource(ref, ns)) {
    const Node source = TRY(cluster::GetOrNull(operation, ref));
    if (!source.is_null())
      sync = TRY(manifests::RecoverLiveSync(source, cluster::WithRealPath(installation.root)));
  }
  TRY(RecoverComponentSettings(operation, installation, nullptr, prior.spec));
  return prior;
}

}  // namespace flux::lifecycle
