#include "provider/config/git_validation.h"

#include "internal/git/address.h"

namespace flux::provider {
namespace {

using tf::Value;

// Checks that the URL is encrypted, and that the credentials are of its kind. `access` is `git` or
// `git.pull`.
void ValidateScheme(const Value& access, const Value& url, const Value& allows_insecure,
                    const tf::Path& path, tf::Diagnostics& diagnostics) {
  const Result<Url> address = git::ParseAddress(url.AsString());
  if (!address) return;
  for (const std::string_view name : {"ssh", "http", "github_app"}) {
    // The API for pull requests is reached over HTTP, even if Git is not.
    const bool is_for_api = name == "http" && !access["pull_request"].is_null() &&
                            access[name]["password"].is_null() &&
                            access[name]["bearer_token"].is_null();
    if (access[name].has_value() && !is_for_api && (name == "ssh") != (address->scheme == "ssh")) {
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

void ValidatePullRequest(const Value& settings, const Value& allows_insecure,
                         tf::Diagnostics& diagnostics) {
  const tf::Path path = tf::Path("git").Attribute("pull_request");
  const Result<Url> api = ParseUrl(settings["api_url"].AsString());
  if (api && api->scheme == "http" && !allows_insecure.is_unknown() && !allows_insecure.AsBool() &&
      api->host != "localhost" && api->host != "127.0.0.1" && api->host != "::1") {
    diagnostics.AddError("The API's URL is not encrypted",
                         "Use https://, or set git.http.allow_insecure_http = true.",
                         path.Attribute("api_url"));
  }
  if (settings["host"].AsString() == "none" &&
      (settings["auto_merge"].AsBool() || !settings["labels"].items().empty())) {
    diagnostics.AddError("The setting needs the host's API",
                         "With host = \"none\", the provider only pushes a branch. Name the host, "
                         "or remove auto_merge and labels.",
                         path);
  }
}

void ValidateSigning(const Value& git, tf::Diagnostics& diagnostics) {
  // Terraform modules often pass "" for an attribute that they leave unset.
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

}  // namespace

void ValidateGit(const Value& git, tf::Diagnostics& diagnostics) {
  const Value& allows_insecure = git["http"]["allow_insecure_http"];
  ValidateScheme(git, git["url"], allows_insecure, "git", diagnostics);
  if (const Value& pull = git["pull"]; pull.has_value()) {
    const Value& own = pull["http"]["allow_insecure_http"];
    ValidateScheme(pull, pull["url"].is_null() ? git["url"] : pull["url"],
                   own.is_null() ? allows_insecure : own, "git.pull", diagnostics);
  }
  ValidatePullRequest(git["pull_request"], allows_insecure, diagnostics);
  ValidateSigning(git, diagnostics);
}

}  // namespace flux::provider
