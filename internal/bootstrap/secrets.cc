#include "internal/bootstrap/secrets.h"

#include <algorithm>
#include <array>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/found_credential.h"
#include "internal/cluster/access.h"
#include "internal/crypto/key_text.h"
#include "internal/crypto/private_key.h"
#include "internal/document/json.h"
#include "internal/git/address.h"
#include "internal/manifests/secrets.h"

namespace flux::bootstrap {
namespace {

constexpr std::array kCredentialKeys{"bearerToken",
                                     "ca.crt",
                                     "githubAppBaseURL",
                                     "githubAppID",
                                     "githubAppInstallationID",
                                     "githubAppInstallationOwner",
                                     "githubAppPrivateKey",
                                     "identity",
                                     "identity.pub",
                                     "known_hosts",
                                     "password",
                                     "username"};

Secret CleanKey(const Secret& key) { return Secret(crypto::CleanKeyText(key.Reveal())); }

// What is left of `access` once it is a Secret: Flux has no agent, and takes no lone user name.
git::Access AsFluxHasIt(git::Access access) {
  access.ssh.agent = false;
  if (access.url.scheme != "ssh" && access.http.password.empty() && access.url.password.empty()) {
    access.http.username.clear();
    access.url.user.clear();
  }
  return access;
}

// A company's proxy refuses an address inside the cluster outright.
bool NeverArrived(const Error& error) {
  return error.code == ErrorCode::kUnavailable || IsContextEnd(error) ||
         (error.code == ErrorCode::kFailed && error.message.contains("through the proxy"));
}

Result<manifests::SourceCredentials> HttpCredentials(const git::Access& access) {
  const git::HttpAccess& http = access.http;
  manifests::SourceCredentials credentials{
      .bearer_token = Secret(std::string(Trim(WithoutBom(http.bearer_token.Reveal())))),
      .ca_pem = crypto::CleanKeyText(http.certificate_authority)};
  if (http.github_app) {
    credentials.github_app_id = http.github_app->app_id;
    credentials.github_app_installation_id = http.github_app->installation_id;
    credentials.github_app_private_key = CleanKey(http.github_app->private_key);
    credentials.github_app_base_url = http.github_app->base_url;
  } else if (http.bearer_token.empty()) {
    credentials.password = http.password.empty() ? access.url.password : http.password;
    credentials.username = http.username.empty() ? access.url.user : http.username;
    if (!credentials.password.empty() && credentials.username.empty()) {
      return Refuse("The cluster would have no user name",
                    "Flux refuses a password that has no user name. Set `username` beside it; with "
                    "an access token, most hosts accept any name.");
    }
  }
  return credentials;
}

Result<manifests::SourceCredentials> SshCredentials(const Task& task, const Repository& repository,
                                                    const git::Access& access) {
  if (access.ssh.private_key.empty()) {
    return Refuse("The cluster would have no SSH key",
                  "Flux cannot use this machine's ssh-agent. Give it a key of its own in "
                  "git.pull.ssh.private_key, or make its Secret yourself and set "
                  "disable_secret_creation.");
  }
  if (access.ssh.private_key.Reveal().contains("BEGIN ENCRYPTED PRIVATE KEY")) {
    return Refuse("Flux cannot read this SSH key",
                  "It is in encrypted PKCS #8. `ssh-keygen -p -f FILE` rewrites it in OpenSSH's "
                  "format, and it stays the same key.");
  }
  const crypto::PrivateKey key = TRY(WithSummary(
      "Invalid SSH key", crypto::PrivateKey::Parse(access.ssh.private_key, access.ssh.passphrase)));
  const std::string known_hosts = TRY(
      WithSummary("Cannot read the Git server's host keys",
                  While("the cluster needs them; if only it can reach the server, set known_hosts",
                        repository.KnownHosts(task, access))));
  return manifests::SourceCredentials{.password = access.ssh.passphrase,
                                      .identity = CleanKey(access.ssh.private_key),
                                      .identity_pub = key.public_key().Line() + "\n",
                                      .known_hosts = crypto::CleanKeyText(known_hosts)};
}

// Other tools spell the same credential with other white space or key order.
bool SameValue(std::string_view key, const Node& desired, const Node& live) {
  const std::string wanted = Base64Decode(desired.AsString()).value_or("");
  const std::string found = Base64Decode(live.AsString()).value_or("");
  if (key == "identity.pub") return true;  // Flux never reads it
  if (key == "password" || key == "username" || key == "bearerToken") return wanted == found;
  if (key == ".dockerconfigjson") {
    return document::ParseJson(wanted).value_or(Node()) ==
           document::ParseJson(found).value_or(Node());
  }
  return Trim(wanted) == Trim(crypto::CleanKeyText(found));
}

void AddIfDifferent(SecretChange change, const Node& live, std::vector<SecretChange>& changes) {
  change.exists = !live.is_null();
  const Node& wanted = change.desired["data"];
  for (const auto& [key, value] : wanted.members()) {
    // The Go provider wrote caFile until 1.3.0, and Flux still reads it where there is no ca.crt.
    const bool under_old_name = key == "ca.crt" && live["data"][key].is_null();
    if (!SameValue(key, value, live["data"][under_old_name ? "caFile" : key])) {
      change.differing_keys.push_back(key);
    }
  }
  for (const char* key : kCredentialKeys) {
    if (change.is_source && !live["data"][key].AsString().empty() && wanted[key].is_null()) {
      change.stale_keys.emplace_back(key);
    }
  }
  if (!change.exists || !change.differing_keys.empty() || !change.stale_keys.empty()) {
    changes.push_back(std::move(change));
  }
}

// source-controller has one reason for a Secret that it cannot use. A server's refusal has the same
// reason as a lost connection, so only the message shows it.
bool FailsOnCredentials(const Node& live_source) {
  constexpr std::array kSigns{"authenticat", "authoriz",    "access denied",        "forbidden",
                              "knownhosts:", "known_hosts", "repository not found", "x509:"};
  const Node& failed = kube::FindCondition(live_source, "FetchFailed");
  const std::string message = ToLower(failed["message"].AsString());
  return failed["status"].AsString() == "True" &&
         (failed["reason"].AsString() == "AuthenticationFailed" ||
          std::ranges::any_of(kSigns, [&](const char* sign) { return message.contains(sign); }));
}

}  // namespace

bool IsAppliedByFlux(const Node& secret) { return !cluster::AppliedBy(secret).name.empty(); }

std::string SecretChange::Describe() const {
  const std::string name = ObjectRef::Of(desired).ToString();
  if (!exists) return name + " is missing";
  std::vector<std::string> keys = differing_keys;
  keys.insert(keys.end(), stale_keys.begin(), stale_keys.end());
  return fmt::format("{} does not hold the configured credential (keys: {})", name,
                     Join(keys, ", "));
}

Result<SecretChanges> CompareSecrets(const Task& task, const Spec& spec,
                                     const Repository& repository, const Node& source,
                                     const Installation& installation, bool may_be_foreign) {
  const std::string& ns = spec.namespace_name();
  const auto read = [&](const std::string& name) -> Result<Node> {
    if (installation.namespace_object.is_null()) return Node();
    const std::optional<Node>& known = repository.live_secret();
    if (known && cluster::NameOf(*known) == name) return *known;
    return WithSummary(kCannotReadCluster, cluster::GetOrNull(task, cluster::SecretRef(ns, name)));
  };

  SecretChanges result;
  std::vector<SecretChange>& changes = result.changes;
  const std::string& name = spec.files.sync.secret_name;
  const bool is_named = source["spec"]["secretRef"]["name"].AsString() == name;
  if (spec.manage_source_secret && (is_named || !spec.files.anonymous)) {
    const git::Access& access = task.environment.git.cluster_access();
    const manifests::SourceCredentials credentials =
        TRY(access.url.scheme == "ssh" ? SshCredentials(task, repository, access)
                                       : HttpCredentials(access));
    const Node live = TRY(read(name));
    Node desired = manifests::SourceSecret(name, ns, credentials);
    if (IsAppliedByFlux(live)) {
      result.keeps_found_login = !FailsOnCredentials(installation.source);
    } else if (may_be_foreign && !task.environment.git.pull && is_named &&
               !HoldSameLogin(live, desired)) {
      result.keeps_found_login = TRY(HoldsWorkingLogin(task, live, source, installation.source));
    }
    if (!result.keeps_found_login) AddIfDifferent({std::move(desired), true}, live, changes);
  }
  if (spec.manage_pull_secret) {
    const manifests::ComponentsOptions& options = spec.files.components.options;
    const Node live = TRY(read(options.image_pull_secret));
    // With no credential to compare, all that can be seen is whether the Secret is there.
    Node desired = manifests::SourceSecret(options.image_pull_secret, ns, {});
    if (!spec.registry_credentials.empty()) {
      desired = TRY(manifests::PullSecret(options.image_pull_secret, ns, options.registry,
                                          spec.registry_credentials));
    }
    if (!IsAppliedByFlux(live)) AddIfDifferent({std::move(desired)}, live, changes);
  }
  return result;
}

Result<bool> SecretIsForeign(const Task& task, const Record& record) {
  if (!record.provenance.was_dropped || !record.spec.manage_source_secret)
    return record.provenance.secret_is_foreign;
  const ObjectRef ref =
      cluster::SecretRef(record.spec.namespace_name(), record.spec.files.sync.secret_name);
  const Node live =
      TRY(WithSummary(kCannotReadCluster, cluster::GetOrNull(task, ref, /*metadata_only=*/true)));
  return std::ranges::none_of(live["metadata"]["managedFields"].items(), [](const Node& entry) {
    return entry["manager"].AsString() == cluster::kFieldManager &&
           entry["operation"].AsString() == "Apply";
  });
}

Status TryPullCredential(const Task& task, const Repository& repository) {
  const GitSettings& settings = task.environment.git;
  const git::Access access = AsFluxHasIt(settings.cluster_access());
  if (access == settings.push) return {};  // reading the branch has tried it
  const std::shared_ptr<git::Remote> remote = TRY(WithSummary(
      "Invalid git.pull settings", task.environment.open_remote(repository.Pinned(access), {})));
  const Result<git::Refs> refs = remote->ListRefs(
      task.context.WithTimeout(std::chrono::seconds(20)), {git::BranchRef(settings.branch)});
  if (refs) return {};
  TRY(task.context.Check());
  if (settings.pull && NeverArrived(refs.error())) {
    task.Warn(
        "The cluster's Git credential was not tried",
        fmt::format("This machine cannot reach git.pull.url, which is as expected if only the "
                    "cluster can: {}",
                    refs.error().message));
    return {};
  }
  return WithSummary("The repository refuses the cluster's credential",
                     While(settings.pull ? "git.pull"
                                         : "Flux can use neither ssh-agent nor a user name with no "
                                           "password, and without them",
                           Status(std::unexpected(refs.error()))));
}

Status RemoveStaleKeys(const Task& task, const SecretChange& change) {
  if (change.stale_keys.empty()) return {};
  // An apply removes only the keys that an earlier apply set, and other tools do not use one.
  Node patch;
  for (const std::string& key : change.stale_keys) patch.Ensure({"data", key});
  return cluster::PatchIfPresent(task, ObjectRef::Of(change.desired), patch);
}

std::vector<ObjectRef> ManagedSecrets(const Spec& spec) {
  std::vector<ObjectRef> refs;
  if (spec.manage_source_secret) {
    refs.push_back(cluster::SecretRef(spec.namespace_name(), spec.files.sync.secret_name));
  }
  if (spec.manage_pull_secret) {
    refs.push_back(
        cluster::SecretRef(spec.namespace_name(), spec.files.components.options.image_pull_secret));
  }
  return refs;
}

}  // namespace flux::bootstrap
