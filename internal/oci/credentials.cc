#include "internal/oci/credentials.h"

#include <algorithm>
#include <vector>

#include "internal/base/encoding.h"
#include "internal/base/environment.h"
#include "internal/base/glob.h"
#include "internal/base/local_files.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/subprocess.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/oci/limits.h"

namespace flux::oci {
namespace {

using document::Node;
using Found = std::optional<Credential>;

// The name under which `docker login` keeps Docker Hub's credential.
constexpr std::string_view kDockerHubKey = "https://index.docker.io/v1/";

Result<Node> ParseConfig(std::string_view json) {
  if (json.size() > kMaxDockerConfigBytes) {
    return Fail(ErrorCode::kInvalid, "it is larger than the limit of {} bytes",
                kMaxDockerConfigBytes);
  }
  Node config = TRY(document::ParseJson(WithoutBom(Trim(json))));
  if (!config.is_map()) return Fail(ErrorCode::kInvalid, "it is not a JSON object");
  if (!config["auths"].is_map() && !config["auths"].is_null()) {
    return Fail(ErrorCode::kInvalid, R"(its "auths" is not a JSON object)");
  }
  return config;
}

// Flux reads JSON with Go, which matches the names of fields in any case.
Result<std::string> TextField(const Node& entry, std::string_view name) {
  std::string text;
  for (const auto& [key, value] : entry.members()) {
    if (!EqualsIgnoringCase(key, name) || value.is_null()) continue;
    if (!value.is_string()) {
      return Fail(ErrorCode::kInvalid, "the {} of an entry is not a string", Quote(name));
    }
    text = value.AsString();
  }
  return text;
}

// Nothing if the entry is empty, as it is where a helper keeps the credential.
Result<Found> ReadEntry(const Node& entry) {
  if (!entry.is_map() && !entry.is_null()) {
    return Fail(ErrorCode::kInvalid, "an entry is not a JSON object");
  }
  Credential credential;
  credential.username = TRY(TextField(entry, "username"));
  credential.password = Secret(TRY(TextField(entry, "password")));
  credential.identity_token = Secret(TRY(TextField(entry, "identitytoken")));
  credential.registry_token = Secret(TRY(TextField(entry, "registrytoken")));
  if (const std::string auth = TRY(TextField(entry, "auth")); !auth.empty()) {
    const std::string decoded = Base64Decode(auth).value_or("");
    const auto login = Cut(decoded, ":");
    if (!login) {
      return Fail(ErrorCode::kInvalid,
                  R"(the "auth" of an entry is not the base64 of username:password)");
    }
    credential.username = login->first;
    credential.password = Secret(std::string(login->second));
  }
  return credential == Credential() ? Found() : credential;
}

// "host" or "host/path", from a key that may be a URL with the API's version in it.
std::string NormalizeKey(std::string_view key) {
  if (!ConsumePrefix(key, "https://")) ConsumePrefix(key, "http://");
  const std::string_view host = key.substr(0, key.find('/'));
  std::string_view path = key.substr(host.size());
  if (path.starts_with("/v1/") || path.starts_with("/v2/")) path.remove_prefix(3);
  return fmt::format("{}{}", host, path == "/" ? "" : path);
}

// A wildcard covers one label of the host's name, and never the port.
bool HostMatches(std::string_view pattern, std::string_view host) {
  if (pattern == host) return true;
  const auto split_port = [](std::string_view text) {
    return Cut(text, ":").value_or(std::pair(text, std::string_view()));
  };
  const auto [pattern_name, pattern_port] = split_port(pattern);
  const auto [name, port] = split_port(host);
  return pattern_port == port &&
         std::ranges::equal(Split(pattern_name, '.'), Split(name, '.'),
                            [](std::string_view glob, std::string_view label) {
                              return MatchesGlob(glob, label);
                            });
}

bool KeyMatches(std::string_view key, const Address& address) {
  const auto [host, path] = Cut(key, "/").value_or(std::pair(key, std::string_view()));
  return address.repository.starts_with(path) && HostMatches(host, address.host);
}

Result<Found> FindInPullSecret(std::string_view json, const Address& address) {
  const Node config = TRY(ParseConfig(json));
  // A .dockercfg is the map of entries alone. A configuration may also have settings and no entry.
  const bool legacy = config.Find("auths") == nullptr;
  std::string best_key;
  Found best;
  for (const auto& [written_key, entry] : (legacy ? config : config["auths"]).members()) {
    if (legacy && !entry.is_map()) continue;
    Found credential = TRY(ReadEntry(entry));
    std::string key = NormalizeKey(written_key);
    if (key <= best_key || !KeyMatches(key, address)) continue;
    best_key = std::move(key);
    best = std::move(credential);
  }
  return best;
}

Result<Found> RunHelper(const Context& context, const std::string& name,
                        const std::string& server) {
  if (name.contains('/') || HasControlCharacter(name)) {
    return Fail(ErrorCode::kInvalid, "{} is not the name of a credential helper", Quote(name));
  }
  const std::string program = "docker-credential-" + name;
  const Result<os::CommandResult> run =
      os::RunCommand(context, {.program = program, .args = {"get"}, .input = server});
  if (!run) {
    return Fail(IsContextEnd(run.error()) ? run.error().code : ErrorCode::kFailed, "{}",
                run.error().message);
  }
  // What the helper printed is never shown, since it may hold the credential.
  if (!run->outcome) {
    const Error& error = run->outcome.error();
    if (IsContextEnd(error)) return Fail(error.code, "waiting for {}: {}", program, error.message);
    if (Trim(run->out) == "credentials not found in native keychain") return Found();
    return Fail(ErrorCode::kFailed, "{0} {1}. To see why, run: echo {2} | {0} get", program,
                error.message, server);
  }
  const Node reply = document::ParseJson(WithoutBom(run->out)).value_or(Node());
  if (!reply.is_map()) return Fail(ErrorCode::kFailed, "{} did not print a JSON object", program);
  const std::string& username = reply["Username"].AsString();
  const Secret secret(reply["Secret"].AsString());
  if (secret.empty()) return Found();
  if (username == "<token>") return Credential{.identity_token = secret};
  return Credential{username, secret};
}

// Docker's own rules, which have no wildcards. Podman adds keys that name a repository.
Result<Found> FindInLocalConfig(const Context& context, std::string_view json,
                                const Address& address) {
  if (Trim(WithoutBom(json)).empty()) return Found();
  const Node config = TRY(ParseConfig(json));
  const bool hub = address.host == kDockerHub;
  const std::string server(hub ? kDockerHubKey : address.host);
  const Node* own_helper = config["credHelpers"].Find(server);
  const std::string& helper = (own_helper ? *own_helper : config["credsStore"]).AsString();
  if (!helper.empty()) return RunHelper(context, helper, server);

  for (const std::string& key : {fmt::format("{}/{}", address.host, address.repository), server}) {
    if (Found credential = TRY(ReadEntry(config["auths"][key]))) return credential;
  }
  for (const auto& [written_key, entry] : config["auths"].members()) {
    const std::string key = NormalizeKey(written_key);
    if (key == address.host || (hub && key == "docker.io")) return ReadEntry(entry);
  }
  return Found();
}

std::vector<std::string> LocalConfigPaths() {
  std::vector<std::string> paths;
  const auto add = [&](const std::string& base, std::string_view rest) {
    if (!base.empty()) paths.push_back(base + std::string(rest));
  };
  add(GetEnv("DOCKER_CONFIG"), "/config.json");
  if (paths.empty()) add(os::HomeDirectory(), "/.docker/config.json");
  add(GetEnv("REGISTRY_AUTH_FILE"), "");
  add(GetEnv("XDG_RUNTIME_DIR"), "/containers/auth.json");
  return paths;
}

}  // namespace

Result<Found> FindInDockerConfig(std::string_view json, const Address& address) {
  return While("reading the Docker configuration", FindInPullSecret(json, address));
}

Result<Found> FindLocalCredential(const Context& context, const Address& address) {
  for (const std::string& path : LocalConfigPaths()) {
    const Result<std::string> json = ReadLocalFile(path, kMaxDockerConfigBytes);
    if (FailedWith(json, ErrorCode::kNotFound)) continue;
    if (!json) return std::unexpected(json.error());
    return While(fmt::format("finding the login for {} in {}", address.host, path),
                 FindInLocalConfig(context, *json, address));
  }
  return Found();
}

}  // namespace flux::oci
