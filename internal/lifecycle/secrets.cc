#include "internal/lifecycle/secrets.h"

#include "internal/cluster/access.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/secret_removal.h"
#include "internal/cluster/supplying.h"
#include "internal/manifests/secrets.h"
#include "internal/source/cluster_credential.h"
#include "internal/source/found_credential.h"
#include "internal/source/ref_choice.h"

namespace flux::lifecycle {
namespace {

ObjectRef SourceSecretOf(const Spec& spec) {
  return cluster::SecretRef(spec.namespace_name(), spec.files.sync.secret_name);
}

// If Git owns Flux's files, they say which Secret the root source reads.
ObjectRef SourceSecretOf(const Spec& spec, const Node& source) {
  const std::string& name = source["spec"]["secretRef"]["name"].AsString();
  if (!spec.git_owns_files() || name.empty() || name.contains("${")) return SourceSecretOf(spec);
  return cluster::SecretRef(spec.namespace_name(), name);
}

// Whether the provider's credential is of the kind, and for the repository, that `source` needs.
bool CredentialSuits(const Spec& spec, const Node& source) {
  const std::string& url = source["spec"]["url"].AsString();
  const std::string& ours = spec.files.sync.url;
  return source::RepositoryKey(url) == source::RepositoryKey(ours) &&
         url.starts_with("ssh://") == ours.starts_with("ssh://");
}

bool ProviderApplied(const Node& live) {
  return !cluster::ApplyEntryOf(live, cluster::kFieldManager).is_null();
}

ObjectRef PullSecretOf(const Spec& spec) {
  return cluster::SecretRef(spec.namespace_name(), spec.files.components.options.image_pull_secret);
}

// Null if the Secret is missing.
Result<Node> ReadSecret(const Operation& operation, const source::Repository& repository,
                        const cluster::Installation& installation, const ObjectRef& ref) {
  if (installation.namespace_object.is_null()) return Node();
  const std::optional<Node>& already_read = repository.live_secret();
  if (already_read && cluster::NameOf(*already_read) == ref.name) return *already_read;
  return WithSummary(cluster::kCannotReadCluster, cluster::GetOrNull(operation, ref));
}

Result<cluster::SecretChanges> CompareSourceSecret(const Operation& operation, const Spec& spec,
                                                   const source::Repository& repository,
                                                   const Node& source,
                                                   const cluster::Installation& installation,
                                                   bool may_be_foreign) {
  const ObjectRef ref = SourceSecretOf(spec, source);
  const bool is_used = source["spec"]["secretRef"]["name"].AsString() == ref.name;
  const bool is_named_by_git = ref != SourceSecretOf(spec);
  if (!spec.manage_source_secret || (spec.files.anonymous && (!is_used || is_named_by_git)) ||
      (spec.git_owns_files() && !CredentialSuits(spec, source)))
    return {};
  const Environment& environment = operation.environment;
  Node desired = manifests::SourceSecret(
      ref.name, ref.ns,
      TRY(source::CredentialsForCluster(operation.context, repository, installation.source)));
  const Node live = TRY(ReadSecret(operation, repository, installation, ref));
  cluster::SecretChanges result;
  if (is_named_by_git && !live.is_null() && !ProviderApplied(live)) return result;
  if (cluster::IsAppliedByFlux(live)) {
    result.keeps_found_login = !source::FailsOnCredentials(installation.source);
  } else if (may_be_foreign && !is_named_by_git && !environment.git.pull && is_used &&
             !source::HaveSameLogin(live, desired)) {
    result.keeps_found_login =
        TRY(source::HasWorkingLogin(operation.context, environment.git, environment.open_remote,
                                    live, source, installation.source));
  }
  if (result.keeps_found_login) return result;
  if (auto change = cluster::CompareSecret(std::move(desired), live, /*is_source=*/true))
    result.changes.push_back(*std::move(change));
  return result;
}

Result<std::optional<cluster::SecretChange>> ComparePullSecret(
    const Operation& operation, const Spec& spec, const source::Repository& repository,
    const cluster::Installation& installation) {
  if (!spec.manage_pull_secret) return std::nullopt;
  const ObjectRef ref = PullSecretOf(spec);
  const Node live = TRY(ReadSecret(operation, repository, installation, ref));
  // Without the write-only login, only the Secret's existence can be compared.
  Node desired = manifests::SourceSecret(ref.name, ref.ns, {});
  if (!spec.registry_credentials.empty()) {
    desired = TRY(manifests::PullSecret(ref.name, ref.ns, spec.files.components.options.registry,
                                        spec.registry_credentials));
  }
  if (cluster::IsAppliedByFlux(live)) return std::nullopt;
  return cluster::CompareSecret(std::move(desired), live, /*is_source=*/false);
}

}  // namespace

Result<cluster::SecretChanges> CompareSecrets(const Operation& operation, const Spec& spec,
                                              const source::Repository& repository,
                                              const Node& source,
                                              const cluster::Installation& installation,
                                              bool may_be_foreign) {
  cluster::SecretChanges result =
      TRY(CompareSourceSecret(operation, spec, repository, source, installation, may_be_foreign));
  if (auto change = TRY(ComparePullSecret(operation, spec, repository, installation)))
    result.changes.push_back(*std::move(change));
  return result;
}

ObjectRefs ListManagedSecrets(const Spec& spec) {
  ObjectRefs managed;
  if (spec.manage_source_secret && !spec.files.anonymous) managed.insert(SourceSecretOf(spec));
  if (spec.manage_pull_secret) managed.insert(PullSecretOf(spec));
  return managed;
}

Result<bool> SecretIsForeign(const Operation& operation, const PriorState& prior) {
  if (!prior.record.was_dropped || !prior.spec.manage_source_secret)
    return prior.record.secret_is_foreign;
  const Node live = TRY(WithSummary(
      cluster::kCannotReadCluster,
      cluster::GetOrNull(operation, SourceSecretOf(prior.spec), /*metadata_only=*/true)));
  return !ProviderApplied(live);
}

Result<std::vector<ObjectRef>> FindSecretsToDelete(const Operation& operation,
                                                   const PriorState& prior, const ObjectRefs& owned,
                                                   const Node& live_source) {
  const Spec& spec = prior.spec;
  ObjectRefs managed;
  if (!TRY(SecretIsForeign(operation, prior)) && spec.manage_source_secret)
    managed.insert(SourceSecretOf(spec));
  if (const ObjectRef named = SourceSecretOf(spec, live_source);
      spec.manage_source_secret && named != SourceSecretOf(spec) &&
      ProviderApplied(TRY(cluster::GetOrNull(operation, named, /*metadata_only=*/true))))
    managed.insert(named);
  if (spec.manage_pull_secret) managed.insert(PullSecretOf(spec));
  for (const ObjectRef& ref :
       TRY(cluster::FindSuppliedToDelete(operation, spec.namespace_name(), spec.supplied)))
    managed.insert(ref);
  return cluster::FindOwnSecrets(operation, spec.namespace_name(), std::move(managed),
                                 {SourceSecretOf(spec).name, PullSecretOf(spec).name}, owned);
}

Status RemoveFormerSecrets(const Operation& operation, const PriorState& prior, const Spec& spec,
                           const forecast::FluxBuild& build) {
  const ObjectRef source_secret = SourceSecretOf(prior.spec);
  const bool is_wanted =
      (source_secret == SourceSecretOf(spec) && !spec.files.anonymous) ||
      source_secret.name == build.source()["spec"]["secretRef"]["name"].AsString();
  const auto is_supplied = [&](const ObjectRef& ref) {
    return cluster::FindSupplied(spec.supplied, ref) != nullptr;
  };
  if (prior.spec.manage_source_secret && !prior.record.secret_is_foreign && !is_wanted &&
      !is_supplied(source_secret))
    TRY(cluster::RemoveFormerSourceSecret(operation, source_secret));

  const ObjectRef pull_secret = PullSecretOf(prior.spec);
  if (pull_secret.name.empty() || pull_secret == PullSecretOf(spec) || is_supplied(pull_secret))
    return {};
  return cluster::RemoveFormerPullSecret(operation, pull_secret, prior.spec.manage_pull_secret,
                                         build.objects);
}

}  // namespace flux::lifecycle
