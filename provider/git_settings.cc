#include "provider/git_settings.h"

#include "internal/base/local_files.h"
#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/tf/validators.h"

namespace flux::provider {
namespace {

using tf::String;
using tf::Value;

constexpr size_t kMaxKeyRingBytes = size_t{16} << 20;

tf::Attributes SshAttributes() {
  return {String("username", "The SSH user. Unset, it is the URL's, or else `git`."),
          String("password", "The private key's passphrase.").Sensitive(),
          String("private_key", "An RSA, ECDSA or Ed25519 key, in OpenSSH's format or PEM.")
              .Sensitive(),
          String("known_hosts",
                 "The server's host keys, in OpenSSH's format. Unset, the keys in the cluster's "
                 "Secret are the pin, and only a first install takes them from the server.")};
}

tf::Attribute PushSshAttribute() {
  tf::Attributes attributes = SshAttributes();
  attributes.push_back(tf::StringList(
      "hostkey_algos",
      "The host key algorithms to accept, best first. source-controller is given them too."));
  attributes.push_back(tf::Bool(
      "agent", "Push with the keys of ssh-agent. The cluster then needs its own, in `pull`."));
  return tf::Object("ssh", "Access over SSH.", std::move(attributes));
}

tf::Attribute HttpAttribute() {
  return tf::Object(
      "http", "Access over HTTPS. With no credential, access is anonymous.",
      {String("username", "The user name for basic authentication."),
       String("password", "The password or access token for basic authentication.").Sensitive(),
       String("bearer_token", "A token to send in place of basic authentication.")
           .Sensitive()
           .ConflictsWith("password"),
       tf::Bool("allow_insecure_http", "Permit an `http://` URL, which is not encrypted."),
       String("certificate_authority", "Certificates to trust besides the system's, in PEM.")});
}

tf::Attribute GitHubAppAttribute() {
  return tf::Object("github_app",
                    "Access as a GitHub App, over HTTPS. The cluster needs Flux 2.5 for it.",
                    {String("app_id", "The App's ID.").Required(),
                     String("installation_id", "The ID of its installation.").Required(),
                     String("private_key", "The App's private key, in PEM.").Required().Sensitive(),
                     String("base_url", "The API of a GitHub Enterprise Server.")});
}

// `access` is `git` or `git.pull`.
void ValidateScheme(const Value& access, const Value& url, const Value& allows_insecure,
                    const tf::Path& path, tf::Diagnostics& diagnostics) {
  const Result<Url> address = git::ParseAddress(url.AsString());
  if (!address) return;
  for (const std::string_view name : {"ssh", "http", "github_app"}) {
    if (access[name].has_value() && (name == "ssh") != (address->scheme == "ssh")) {
      diagnostics.AddError("The credentials do not fit the URL",
                           fmt::format("{} cannot be used with a URL whose scheme is {}.",
                                       path.Attribute(name).ToString(), address->scheme),
                           path.Attribute(name));
    }
  }
  if (address->scheme == "http" && !allows_insecure.is_unknown() && !allows_insecure.AsBool()) {
    diagnostics.AddError(
        "The Git URL is not encrypted",
        fmt::format("Use https://, or set {}.http.allow_insecure_http = true.", path.ToString()),
        path.Attribute("url"));
  }
}

Secret ToSecret(const Value& value) {
  return Secret(value.is_unknown() ? "unknown" : value.AsString());
}

Result<git::Access> ToAccess(const Value& access, const Value& git) {
  const Value& http = access["http"];
  const Value& ssh = access["ssh"];
  const Value& url = access["url"].is_null() ? git["url"] : access["url"];
  git::Access result{.url = TRY(git::ParseAddress(url.AsString()))};
  result.proxy_url = ToSecret(git["proxy_url"]);
  result.http = {.username = http["username"].AsString(),
                 .password = ToSecret(http["password"]),
                 .bearer_token = ToSecret(http["bearer_token"]),
                 .certificate_authority = ToSecret(http["certificate_authority"]).Reveal()};
  if (const Value& app = access["github_app"]; app.has_value()) {
    result.http.github_app = {.app_id = app["app_id"].AsString(),
                              .installation_id = app["installation_id"].AsString(),
                              .private_key = ToSecret(app["private_key"]),
                              .base_url = app["base_url"].AsString()};
  }
  result.ssh = {.username = ssh["username"].AsString(),
                .private_key = ToSecret(ssh["private_key"]),
                .passphrase = ToSecret(ssh["password"]),
                .agent = ssh["agent"].AsBool(),
                .host_key_algorithms = git["ssh"]["hostkey_algos"].AsStrings(),
                .known_hosts = ssh["known_hosts"].AsString()};
  return result;
}

// What identifies a server, unlike a credential, is the same for whoever connects to it.
void InheritTrust(const git::Access& push, git::Access& pull) {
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
  return tf::Object(
      "git", "The repository that holds Flux's manifests.",
      {String("url", "The repository's address.").Required().Validate(GitAddress()),
       String("branch", "The branch to commit to. It is created if it does not exist.")
           .Fallback("main")
           .Validate(BranchName()),
       String("author_name", "The author of the commits.").Fallback("Flux"),
       String("author_email", "The author's address."),
       String("commit_message_appendix", "Text to add to each commit message."),
       String("gpg_key_ring",
              "The path of an OpenPGP key ring to sign commits with. For the key itself, use "
              "`gpg_key`.")
           .Validate(tf::LocalPath()),
       String("gpg_key", "An armoured OpenPGP private key to sign commits with.").Sensitive(),
       String("gpg_passphrase", "The OpenPGP key's passphrase.").Sensitive(),
       String("gpg_key_id", "Which OpenPGP key to sign with. Unset, it is the first that can."),
       String("ssh_signing_key", "An SSH private key to sign commits with.").Sensitive(),
       String("ssh_signing_passphrase", "The SSH signing key's passphrase.").Sensitive(),
       String(
           "proxy_url",
           "An HTTP CONNECT or SOCKS5 proxy, for HTTP(S) and SSH alike. Flux releases and remote "
           "kustomize resources come through it too. Unset, the usual variables apply.")
           .Sensitive(),
       PushSshAttribute(), HttpAttribute(), GitHubAppAttribute(),
       tf::Object(
           "pull",
           "What the cluster reads the repository with, so that the credential that can push "
           "never enters it.",
           {String("url", "The same repository's address, as the cluster reaches it.")
                .Validate(GitAddress()),
            tf::Object("ssh", "Access over SSH.", SshAttributes()), HttpAttribute(),
            GitHubAppAttribute()})});
}

void ValidateGit(const Value& git, tf::Diagnostics& diagnostics) {
  const Value& allows_insecure = git["http"]["allow_insecure_http"];
  ValidateScheme(git, git["url"], allows_insecure, "git", diagnostics);
  if (const Value& pull = git["pull"]; pull.has_value()) {
    const Value& own = pull["http"]["allow_insecure_http"];
    ValidateScheme(pull, pull["url"].is_null() ? git["url"] : pull["url"],
                   own.is_null() ? allows_insecure : own, "git.pull", diagnostics);
  }

  // Modules pass "" for what they leave unset.
  const auto is_set = [&](const char* name) { return !git[name].AsString().empty(); };
  const auto may_be_set = [&](const char* name) { return is_set(name) || git[name].is_unknown(); };
  if (is_set("gpg_key_ring") + is_set("gpg_key") + is_set("ssh_signing_key") > 1) {
    diagnostics.AddError("There is more than one signing key",
                         "Set only one of gpg_key_ring, gpg_key and ssh_signing_key.", "git");
  }
  const bool has_openpgp = may_be_set("gpg_key_ring") || may_be_set("gpg_key");
  for (const char* name : {"gpg_key_id", "gpg_passphrase", "ssh_signing_passphrase"}) {
    const bool for_openpgp = std::string_view(name).starts_with("gpg");
    if (is_set(name) && !(for_openpgp ? has_openpgp : may_be_set("ssh_signing_key"))) {
      diagnostics.AddError("Commits would not be signed",
                           fmt::format("git.{} is set, but there is no key. Set {} too.", name,
                                       for_openpgp ? "gpg_key or gpg_key_ring" : "ssh_signing_key"),
                           tf::Path("git").Attribute(name));
    }
  }
}

bool DecidesFiles(const Value& git) {
  const Value& reader = git["pull"].is_null() ? git : git["pull"];
  return !git["url"].is_unknown() && !git["branch"].is_unknown() && !reader["url"].is_unknown() &&
         !reader["ssh"]["username"].is_unknown() && !reader["http"].is_unknown() &&
         !reader["github_app"].is_unknown() && git["ssh"]["hostkey_algos"].IsWhollyKnown();
}

Result<bootstrap::GitSettings> ToGitSettings(const Value& git) {
  bootstrap::GitSettings settings{.push = TRY(ToAccess(git, git))};
  if (git["pull"].has_value()) {
    settings.pull = TRY(ToAccess(git["pull"], git));
    InheritTrust(settings.push, *settings.pull);
  }
  settings.branch = git["branch"].AsString();
  settings.message_appendix = git["commit_message_appendix"].AsString();
  settings.committer = {.name = git["author_name"].AsString(),
                        .email = git["author_email"].AsString(),
                        .openpgp_key_ring = ToSecret(git["gpg_key"]),
                        .openpgp_passphrase = ToSecret(git["gpg_passphrase"]),
                        .openpgp_key_id = git["gpg_key_id"].AsString(),
                        .ssh_signing_key = ToSecret(git["ssh_signing_key"]),
                        .ssh_signing_passphrase = ToSecret(git["ssh_signing_passphrase"])};
  return settings;
}

Status LoadKeyRing(const Value& git, git::Committer& committer) {
  const std::string& path = git["gpg_key_ring"].AsString();
  if (path.empty()) return {};
  const std::string file = ExpandHome(path);
  Result<std::string> ring = ReadLocalFile(file, kMaxKeyRingBytes);
  // What is not a path here is likely to be the key or its passphrase.
  if (!ring)
    ring.error().message = ReplaceAll(ring.error().message, file, "the file that it names");
  committer.openpgp_key_ring = Secret(TRY(While("git.gpg_key_ring", std::move(ring))));
  return {};
}

}  // namespace flux::provider
