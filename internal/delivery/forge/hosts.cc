#include "internal/delivery/forge/hosts.h"

#include <algorithm>
#include <array>
#include <span>

#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/git/github_app.h"
#include "internal/http/conventions.h"

namespace flux::delivery::forge {
namespace {

constexpr const char* kSummary = "The settings for pull requests are incomplete";
constexpr std::string_view kNoApi = "none";

struct Host {
  std::string_view name;
  std::string_view public_domain;  // where the host is inferred
  std::string_view ssh_alias;      // where that domain offers SSH on port 443
  std::string_view api_path;       // on a server of one's own
  bool has_nested_groups;
  // The API takes the user name and password of Git. Other hosts take only a token.
  bool takes_basic_login;
  std::unique_ptr<Forge> (*make)(Api, const Location&);
};

constexpr std::array kHosts{
    Host{"github", "github.com", "ssh.github.com", "/api/v3", false, false, NewGitHub},
    Host{"gitlab", "gitlab.com", "altssh.gitlab.com", "/api/v4", true, false, NewGitLab},
    Host{"gitea", "", "", "/api/v1", false, true, NewGitea}};
constexpr const Host& kGitHub = kHosts[0];

// Other names in these domains are other servers, whose tokens the public API must not be sent.
bool IsPublicHost(const Host& host, const Url& url) {
  const std::string name = ToLower(url.host);
  return !host.public_domain.empty() && (name == host.public_domain || name == host.ssh_alias ||
                                         name == fmt::format("www.{}", host.public_domain));
}

// GitHub Enterprise Cloud with data residency.
bool IsGitHubTenant(const Url& url) { return ToLower(url.host).ends_with(".ghe.com"); }

// Whether `api` is the web server of the repository at `repository`.
bool IsSameServer(const Url& api, const Url& repository) {
  return EqualsIgnoringCase(api.host, repository.host) &&
         (repository.scheme == "ssh" || api.EffectivePort() == repository.EffectivePort());
}

Result<const Host*> FindHost(const source::GitSettings& settings) {
  const std::string& name = settings.pull_request.host;
  for (const Host& host : kHosts) {
    if (name.empty() ? IsPublicHost(host, settings.push.url) : name == host.name) return &host;
  }
  if (settings.push.http.github_app || IsGitHubTenant(settings.push.url)) return &kGitHub;
  return Refuse(kSummary, fmt::format("The provider cannot tell which kind of host {} is. Set "
                                      "git.pull_request.host in the provider block to one of: {}.",
                                      settings.push.url.host, Join(HostNames(), ", ")));
}

// `prefix` is the path under which the server is installed.
std::string DefaultApiUrl(const Host& host, const git::Access& access, std::string_view prefix) {
  const Url& url = access.url;
  if (&host == &kGitHub && access.http.github_app && !access.http.github_app->base_url.empty())
    return access.http.github_app->base_url;
  if (&host == &kGitHub && IsPublicHost(host, url)) return "https://api.github.com";
  if (&host == &kGitHub && IsGitHubTenant(url)) return "https://api." + ToLower(url.host);
  if (IsPublicHost(host, url))
    return fmt::format("https://{}{}", host.public_domain, host.api_path);
  if (url.scheme == "ssh")
    return fmt::format("https://{}{}", Url{.host = url.host}.Authority(), host.api_path);
  return fmt::format("{}://{}{}{}", url.scheme, url.Authority(), prefix, host.api_path);
}

Result<Location> Locate(const Host& host, const source::GitSettings& settings) {
  const std::string decoded = TRY(PercentDecode(settings.push.url.path));
  std::vector<std::string_view> parts = Split(decoded, '/');
  std::erase(parts, "");
  if (parts.size() < 2) {
    return Refuse(kSummary, fmt::format("The path of git.url does not name an owner and a "
                                        "repository, as it does on {}.",
                                        host.name));
  }
  ConsumeSuffix(parts.back(), ".git");
  const size_t first = host.has_nested_groups ? 0 : parts.size() - 2;
  std::string prefix;
  for (const std::string_view part : std::span(parts).first(first))
    prefix += "/" + PercentEncode(part);

  const std::string& configured = settings.pull_request.api_url;
  Url api = TRY(While(
      "reading git.pull_request.api_url",
      ParseUrl(configured.empty() ? DefaultApiUrl(host, settings.push, prefix) : configured)));
  while (api.path.ends_with('/')) api.path.pop_back();
  // The URL may be only the server's. GitHub's API may also be at the root of a host of its own.
  if (&host == &kGitHub ? api.path.empty() && IsSameServer(api, settings.push.url)
                        : !api.path.contains("/api/"))
    api.path += host.api_path;

  const std::string path = "/" + Join(std::span(parts).subspan(first), "/");
  std::string_view project = path;
  if (std::string_view installed_at = api.path;
      host.has_nested_groups && settings.push.url.scheme != "ssh" &&
      ConsumeSuffix(installed_at, host.api_path) &&
      project.starts_with(fmt::format("{}/", installed_at)))
    project.remove_prefix(installed_at.size());
  return Location{fmt::format("{}://{}{}", api.scheme, api.Authority(), api.path),
                  std::string(project.substr(1))};
}

// Empty if the settings have no credential for the API, apart from a GitHub App.
Secret FixedAuthorization(const Host& host, const source::GitSettings& settings) {
  const git::Access& push = settings.push;
  for (const Secret* token : {&settings.pull_request.token, &push.http.bearer_token}) {
    if (Secret bearer = http::BearerAuthorization(token->Reveal()); !bearer.empty()) return bearer;
  }
  if (push.url.scheme == "ssh" || push.http.github_app) return {};
  const std::string& user = push.http.username.empty() ? push.url.user : push.http.username;
  const Secret& password = push.http.password.empty() ? push.url.password : push.http.password;
  if (host.takes_basic_login && !user.empty() && !password.empty())
    return http::BasicAuthorization(user, password);
  // The token of a GitLab CI job may push, but it cannot open a merge request.
  if (user == "gitlab-ci-token") return {};
  // A token may stand in the place of the user: alone in a URL, or with GitHub's dummy password.
  if (password.Reveal() == "x-oauth-basic") return http::BearerAuthorization(user);
  return http::BearerAuthorization(password.empty() ? push.url.user : password.Reveal());
}

Result<Api> OpenApi(const Host& host, const source::GitSettings& settings,
                    const std::shared_ptr<http::Client>& client) {
  if (Secret fixed = FixedAuthorization(host, settings); !fixed.empty())
    return Api(client,
               {[fixed = std::move(fixed)](const Context&) { return Result<Secret>(fixed); }});
  if (!settings.push.http.github_app) {
    return Refuse(
        kSummary,
        "The host's API needs a token, and git has no HTTP credential that can be one. Set "
        "git.pull_request.token, or set git.pull_request.host = \"none\" and open each "
        "request yourself.");
  }
  const auto tokens = std::make_shared<git::InstallationTokens>(
      TRY(git::InstallationTokens::Create(*settings.push.http.github_app)));
  const auto authorize = [tokens, client](const Context& context) -> Result<Secret> {
    const Secret token = TRY(tokens->Get(context, *client));
    return http::BearerAuthorization(token.Reveal());
  };
  return Api(client, {authorize, [tokens] { tokens->Forget(); }});
}

}  // namespace

std::vector<std::string> HostNames() {
  std::vector<std::string> names;
  for (const Host& host : kHosts) names.emplace_back(host.name);
  names.emplace_back(kNoApi);
  return names;
}

Result<std::unique_ptr<Forge>> OpenForge(const source::GitSettings& settings,
                                         std::shared_ptr<http::Client> client) {
  if (settings.pull_request.host == kNoApi) return NewForgeWithoutApi();
  const Host& host = *TRY(FindHost(settings));
  const Location location = TRY(Locate(host, settings));
  if (!client) {
    client = TRY(http::NewClient({.ca_pem = settings.push.http.certificate_authority,
                                  .proxy_url = settings.push.proxy_url}));
  }
  return host.make(TRY(OpenApi(host, settings, client)), location);
}

}  // namespace flux::delivery::forge
