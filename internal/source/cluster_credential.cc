#include "internal/source/cluster_credential.h"

#include "internal/base/secret.h"
#include "internal/base/strings.h"
#include "internal/crypto/go_keys.h"
#include "internal/crypto/key_text.h"
#include "internal/crypto/private_key.h"
#include "internal/git/address.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"
#include "internal/kube/object.h"
#include "internal/source/git_settings.h"

namespace flux::source {
namespace {

Secret CleanKey(const Secret& key) { return Secret(crypto::CleanKeyText(key.Reveal())); }

// What is left of `access` once it is in a Secret. Flux has no ssh-agent, ignores a user name
// that has no password, and asks an SSH server for the URL's path exactly as it is written.
git::Access AsFluxHasIt(git::Access access) {
  access.ssh.agent = false;
  access.ssh.relative_path = false;
  if (access.url.scheme == "ssh" && access.url.path.starts_with("/~"))
    access.url.path.replace(1, 1, "%7E");  // so that the slash before it is sent too
  if (access.url.scheme != "ssh" && access.http.password.empty() && access.url.password.empty()) {
    access.http.username.clear();
    access.url.user.clear();
  }
  return access;
}

// A company's proxy may refuse outright to connect to an address inside the cluster.
bool NeverReachedServer(const Error& error) {
  return error.code == ErrorCode::kUnavailable || error.code == ErrorCode::kProxyRefused ||
         IsContextEnd(error);
}

bool HasPathInHome(const git::Access& access) {
  return access.url.scheme == "ssh" &&
         (access.ssh.relative_path || access.url.path.starts_with("/~"));
}

// Flux reads an ID as a decimal number, with no white space around it.
Result<std::string> AppNumber(std::string_view attribute, std::string_view text) {
  text = Trim(text);
  if (ParseInt(text).value_or(0) > 0) return std::string(text);
  return Refuse("Flux cannot use this GitHub App",
                fmt::format("github_app.{} must be a number. GitHub also accepts an App's client "
                            "ID, but Flux does not: use the \"App ID\" on the App's settings page.",
                            attribute));
}

Result<Secret> AppKeyForFlux(const Secret& text) {
  Secret clean = CleanKey(text);
  if (crypto::GoCanRead(clean.Reveal(), crypto::GoKeyParser::kJwt)) return clean;
  return TRY(WithSummary("Invalid GitHub App key", crypto::PrivateKey::Parse(text))).ToPkcs8();
}

Result<manifests::SourceCredentials> HttpCredentials(const git::Access& access) {
  const git::HttpAccess& http = access.http;
  manifests::SourceCredentials credentials{
      .bearer_token = Secret(std::string(Trim(WithoutBom(http.bearer_token.Reveal())))),
      .ca_pem = crypto::CleanKeyText(http.certificate_authority)};
  if (http.github_app) {
    credentials.github_app_id = TRY(AppNumber("app_id", http.github_app->app_id));
    credentials.github_app_installation_id =
        TRY(AppNumber("installation_id", http.github_app->installation_id));
    credentials.github_app_private_key = TRY(AppKeyForFlux(http.github_app->private_key));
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

// The provider connects with one of the pinned keys, and source-controller may ask for another.
git::OutdatedPins HandlingOfOutdatedPins(const document::Node& live_source) {
  const document::Node& failed = kube::FindCondition(live_source, "FetchFailed");
  const std::string& message = failed["message"].AsString();
  const bool fails_on_host_key = failed["status"].AsString() == "True" &&
                                 (message.contains("knownhosts:") || message.contains("host key"));
  return fails_on_host_key ? git::OutdatedPins::kDrop : git::OutdatedPins::kKeep;
}

Result<manifests::SourceCredentials> SshCredentials(const Context& context,
                                                    const Repository& repository,
                                                    const git::Access& access,
                                                    git::OutdatedPins outdated) {
  if (access.ssh.private_key.empty()) {
    return Refuse("The cluster would have no SSH key",
                  "Flux cannot use this machine's ssh-agent. Give it a key of its own in "
                  "git.pull.ssh.private_key, or make its Secret yourself and set "
                  "disable_secret_creation.");
  }
  const crypto::PrivateKey key = TRY(WithSummary(
      "Invalid SSH key", crypto::PrivateKey::Parse(access.ssh.private_key, access.ssh.passphrase)));
  const std::string known_hosts = TRY(
      WithSummary("Cannot read the Git server's host keys",
                  While("the cluster needs them; if only it can reach the server, set known_hosts",
                        repository.KnownHosts(context, access, outdated))));
  manifests::SourceCredentials credentials{.password = access.ssh.passphrase,
                                           .identity = CleanKey(access.ssh.private_key),
                                           .identity_pub = key.public_key().Line() + "\n",
                                           .known_hosts = crypto::CleanKeyText(known_hosts)};
  if (key.HadExplicitCurve() ||
      !crypto::GoCanRead(credentials.identity.Reveal(), crypto::GoKeyParser::kSsh)) {
    // Dropping the encryption loses nothing, since the Secret would hold the passphrase too.
    credentials.identity = TRY(WithSummary("Invalid SSH key", key.ToPkcs8()));
    credentials.password = {};
  }
  return credentials;
}

}  // namespace

Result<manifests::SourceCredentials> CredentialsForCluster(const Context& context,
                                                           const Repository& repository,
                                                           const document::Node& live_source) {
  const git::Access& access = repository.settings().cluster_access();
  return access.url.scheme == "ssh"
             ? SshCredentials(context, repository, access, HandlingOfOutdatedPins(live_source))
             : HttpCredentials(access);
}

Result<Warnings> TryClusterCredential(const Context& context, const Repository& repository) {
  const GitSettings& settings = repository.settings();
  const git::Access access = AsFluxHasIt(settings.cluster_access());
  if (access == settings.push) return {};  // reading the branch has already tried it
  const std::shared_ptr<git::Remote> remote =
      TRY(WithSummary("Invalid git.pull settings", repository.OpenForReading(access)));
  const Result<git::Refs> refs =
      remote->ListRefs(context.WithTimeout(kProbeTimeout), {git::BranchRef(settings.branch)});
  if (refs) return {};
  TRY(context.Check());
  if (settings.pull && NeverReachedServer(refs.error())) {
    return Warnings{{"The cluster's Git credential was not tried",
                     fmt::format("This machine cannot reach git.pull.url, which is as expected if "
                                 "only the cluster can: {}",
                                 refs.error().message)}};
  }
  if (HasPathInHome(settings.cluster_access()) && refs.error().code == ErrorCode::kFailed) {
    return Refuse(
        "Flux would not find the repository",
        fmt::format("Flux cannot ask an SSH server for a path in a user's home, and the "
                    "path that it would ask for fails: {}\n\nWrite the address with the "
                    "repository's absolute path, as in ssh://git@host/home/git/fleet.git, "
                    "in git.url or git.pull.url.",
                    refs.error().message));
  }
  return WithSummary(
      "The repository refuses the cluster's credential",
      While(
          settings.pull
              ? "git.pull"
              : "Flux can use neither ssh-agent nor a user name with no password, and without them",
          Result<Warnings>(std::unexpected(refs.error()))));
}

}  // namespace flux::source
