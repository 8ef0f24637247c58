#include "provider/config/git_settings.h"

#include "internal/base/local_files.h"
#include "internal/base/strings.h"
#include "internal/delivery/forge/hosts.h"
#include "internal/git/address.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {
namespace {

using tf::String;
using tf::Value;

constexpr size_t kMaxKeyRingBytes = size_t{16} << 20;
constexpr const char* kKeyRing = "gpg_key_ring";

Field UrlField(Url* url) {
  return Field([url](const Value& value) -> Status {
    *url = TRY(git::ParseAddress(value.AsString()));
    return {};
  });
}

// Like a credential, a certificate authority that is still unknown counts as present.
Field CertificateAuthorityField(std::string* pem) {
  return Field([pem](const Value& value) {
    *pem = value.is_unknown() ? "unknown" : value.AsString();
    return Status();
  });
}

AttributeTable SshAttributes(git::SshAccess& ssh) {
  return {
      {String("username", "The SSH user. If unset, it is the user in the URL, or else `git`."),
       &ssh.username},
      {String("password", "The private key's passphrase.").Sensitive(), &ssh.passphrase},
      {String("private_key", "An RSA, ECDSA or Ed25519 key, in OpenSSH's format or PEM.")
           .Sensitive(),
       &ssh.private_key},
      {String("known_hosts",
              "The server's host keys, in OpenSSH's format. If unset, the provider trusts the keys "
              "in the cluster's Secret, and only a first install accepts the keys that the server "
              "presents."),
       &ssh.known_hosts},
  };
}

AttributeTable PushOnlySshAttributes(git::SshAccess& ssh) {
  return {
      {tf::StringList("hostkey_algos",
                      "The host key algorithms to accept, in order of preference. They are also "
                      "passed to source-controller."),
       &ssh.host_key_algorithms},
      {tf::Bool("agent",
                "Push with the keys of ssh-agent. The cluster then needs its own key, in `pull`."),
       &ssh.agent},
  };
}

AttributeEntry HttpEntry(git::HttpAccess& http) {
  return ObjectEntry(
      "http", "Access over HTTPS. With no credential, access is anonymous.",
      {{String("username", "The user name for basic authentication."), &http.username},
       {String("password", "The password or access token for basic authentication.").Sensitive(),
        &http.password},
       {String("bearer_token", "A token to send in place of basic authentication.")
            .Sensitive()
            .ConflictsWith("password"),
        &http.bearer_token},
       {tf::Bool("allow_insecure_http", "Allow an `http://` URL, which is not encrypted.")},
       {String("certificate_authority", "Certificates to trust besides the system's, in PEM."),
        CertificateAuthorityField(&http.certificate_authority)}});
}

AttributeTable GitHubAppAttributes(git::GitHubApp& app) {
  return {
      {String("app_id", "The App's ID.").Required(), &app.app_id},
      {String("installation_id", "The ID of the App's installation.").Required(),
       &app.installation_id},
      {String("private_key", "The App's private key, in PEM.").Required().Sensitive(),
       &app.private_key},
      {String("base_url", "The API address of a GitHub Enterprise Server."), &app.base_url},
  };
}

AttributeEntry GitHubAppEntry(git::HttpAccess& http) {
  return OptionalObjectEntry(
      "github_app",
      "Access as a GitHub App, over HTTPS. The cluster needs Flux 2.5 or later to use it.",
      GitHubAppAttributes, &http.github_app);
}

AttributeTable PullAttributes(git::Access& pull) {
  return {
      // ToGitSettings() sets the URL, since it defaults to the push URL.
      {String("url", "The address at which the cluster reaches the same repository.")
           .Validate(GitAddress())},
      ObjectEntry("ssh", "Access over SSH.", SshAttributes(pull.ssh)),
      HttpEntry(pull.http),
      GitHubAppEntry(pull.http),
  };
}

Status CheckApiUrl(const std::string& text) {
  if (text.empty()) return {};
  const Url url = TRY(ParseUrl(text));
  if ((url.scheme == "https" || url.scheme == "http") && url.user.empty() && url.password.empty() &&
      url.query.empty())
    return {};
  return Fail(ErrorCode::kInvalid, "it has another scheme, a login or a query");
}

AttributeEntry PullRequestEntry(source::PullRequestSettings& settings) {
  return ObjectEntry(
      "pull_request", "How to open pull requests, for `git_mode = \"pull_request\"`.",
      {{String("host",
               "The kind of host. `gitea` covers Forgejo. With `none`, the provider pushes the "
               "branch, and you open the request. It is inferred for github.com and gitlab.com.")
            .Validate(tf::OneOf(delivery::forge::HostNames())),
        &settings.host},
       {String("api_url", "The root of the host's API. If unset, it is derived from `url`.")
            .Validate(tf::Parses("an `https://` or `http://` URL", CheckApiUrl)),
        &settings.api_url},
       {String("token",
               "The token for the API. If unset, the provider uses the credential in `http`, or "
               "the GitHub App.")
            .Sensitive(),
        &settings.token},
       {tf::Bool("auto_merge", "Ask the host to merge each request once its checks pass."),
        &settings.auto_merge},
       {tf::StringSet("labels", "Labels to add to each request.")
            .Validate(tf::Each(tf::Matches("one line of text with no comma", R"([^,\x00-\x1f]+)"))),
        &settings.labels}});
}

AttributeTable GitAttributes(source::GitSettings& settings) {
  git::Access& push = settings.push;
  git::Committer& committer = settings.committer;
  return {
      {String("url", "The repository's address.").Required().Validate(GitAddress()),
       UrlField(&push.url)},
      {String("branch", "The branch to commit to. It is created if it does not exist.")
           .Fallback("main")
           .Validate(BranchName()),
       &settings.branch},
      {String("author_name", "The author of the commits.").Fallback("Flux"), &committer.name},
      {String("author_email", "The author's email address."), &committer.email},
      {String("commit_message_appendix", "Text to add to each commit message."),
       &settings.message_appendix},
      {String(kKeyRing,
              "The path of an OpenPGP key ring to sign commits with. To give the key itself, use "
              "`gpg_key`.")
           .Validate(tf::LocalPath())},
      {String("gpg_key", "An armoured OpenPGP private key to sign commits with.").Sensitive(),
       &committer.openpgp_key_ring},
      {String("gpg_passphrase", "The OpenPGP key's passphrase.").Sensitive(),
       &committer.openpgp_passphrase},
      {String("gpg_key_id",
              "Which OpenPGP key to sign with. If unset, it is the first key that can sign."),
       &committer.openpgp_key_id},
      {String("ssh_signing_key", "An SSH private key to sign commits with.").Sensitive(),
       &committer.ssh_signing_key},
      {String("ssh_signing_passphrase", "The SSH signing key's passphrase.").Sensitive(),
       &committer.ssh_signing_passphrase},
      {String("proxy_url",
              "An HTTP CONNECT or SOCKS5 proxy, for both HTTP(S) and SSH. Flux releases and remote "
              "kustomize resources are downloaded through it too. If unset, the usual proxy "
              "environment variables apply.")
           .Sensitive(),
       &push.proxy_url},
      ObjectEntry("ssh", "Access over SSH.",
                  Concatenate(SshAttributes(push.ssh), PushOnlySshAttributes(push.ssh))),
      HttpEntry(push.http),
      GitHubAppEntry(push.http),
      PullRequestEntry(settings.pull_request),
      OptionalObjectEntry("pull",
                          "Separate access for the cluster to read the repository with, so that "
                          "the credential that can push is never stored in the cluster.",
                          PullAttributes, &settings.pull),
  };
}

// Gives `pull` the settings of `push` that are not credentials. Host keys and the certificate
// authority identify one server, so they are copied only if both URLs name the same one.
void InheritFromPush(const git::Access& push, git::Access& pull) {
  pull.proxy_url = push.proxy_url;
  pull.ssh.host_key_algorithms = push.ssh.host_key_algorithms;
  if (pull.url.Authority() != push.url.Authority()) return;
  if (pull.ssh.known_hosts.empty()) pull.ssh.known_hosts = push.ssh.known_hosts;
  if (pull.http.certificate_authority.empty()) {
    pull.http.certificate_authority = push.http.certificate_authority;
  }
}

}  // namespace

tf::Validator GitAddress() {
  return tf::Parses("an `https://`, `http://` or `ssh://` URL, or `user@host:path`",
                    git::ParseAddress);
}

tf::Validator BranchName() {
  return tf::Parses("a branch name that Git accepts", git::CheckBranchName);
}

tf::Attribute GitAttribute() {
  return tf::Object("git", "The repository that holds Flux's manifests.",
                    SchemaAttributes(GitAttributes));
}

bool FileInputsAreKnown(const Value& git) {
  const Value& reader = git["pull"].is_null() ? git : git["pull"];
  return !git["url"].is_unknown() && !git["branch"].is_unknown() && !reader["url"].is_unknown() &&
         !reader["ssh"]["username"].is_unknown() && !reader["http"].is_unknown() &&
         !reader["github_app"].is_unknown() && git["ssh"]["hostkey_algos"].IsWhollyKnown();
}

Result<source::GitSettings> ToGitSettings(const Value& git) {
  source::GitSettings settings = TRY(ToStruct(GitAttributes, git));
  settings.push.ssh.relative_path = git::HasRelativePath(git["url"].AsString());
  if (settings.pull) {
    const Value& url = git["pull"]["url"];
    settings.pull->url = url.is_null() ? settings.push.url : TRY(git::ParseAddress(url.AsString()));
    InheritFromPush(settings.push, *settings.pull);
  }
  return settings;
}

Status LoadKeyRing(const Value& git, git::Committer& committer) {
  const std::string& path = git[kKeyRing].AsString();
  if (path.empty()) return {};
  const std::string file = ExpandHome(path);
  Result<std::string> ring = ReadLocalFile(file, kMaxKeyRingBytes);
  // Keep the value out of the message: if it is not a path, it may be the key or its passphrase.
  if (!ring)
    ring.error().message = ReplaceAll(ring.error().message, file, "the file that it names");
  committer.openpgp_key_ring = Secret(TRY(While("git.gpg_key_ring", std::move(ring))));
  return {};
}

}  // namespace flux::provider
