#include "internal/git/flux_known_hosts.h"

#include <algorithm>
#include <map>

namespace flux::git {
namespace {

using crypto::KnownHostLine;
using crypto::SshPublicKey;
using KeysByType = std::map<std::string, std::vector<SshPublicKey>>;

bool GoKnows(std::string_view type) {
  return type == "ssh-rsa" || type == "ssh-dss" || type == "ssh-ed25519" ||
         type.starts_with("ecdsa-sha2-nistp") || type.starts_with("sk-") ||
         type.ends_with("-cert-v01@openssh.com");
}

bool AddsToOffer(const KnownHostLine& line) {
  return !line.key.blob.empty() && line.marker != "@revoked";
}

Result<KeysByType> TrustedByType(std::string_view known_hosts, std::string_view name) {
  KeysByType trusted;
  for (const SshPublicKey& key : TRY(crypto::TrustedHostKeys(known_hosts, name))) {
    if (!GoKnows(key.Type())) continue;
    std::vector<SshPublicKey>& keys = trusted[key.Type()];
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  }
  return trusted;
}

// Whether the line would make source-controller fail for the host.
bool Misleads(const KnownHostLine& line, const KeysByType& trusted,
              const std::optional<ServerKeys>& server) {
  if (line.key.blob.empty()) return false;
  const std::string type = line.key.Type();
  if (!GoKnows(type)) return true;
  if (!AddsToOffer(line) || trusted.contains(type)) return false;
  // It offers RSA with SHA-2, which most servers insist on, only if RSA is all that the file has.
  const bool has_only_rsa = trusted.size() == 1 && trusted.contains("ssh-rsa");
  return has_only_rsa || !server || std::ranges::count(server->algorithms, type, HostKeyType) > 0;
}

}  // namespace

std::string HostKeyType(std::string_view algorithm) {
  return std::string(algorithm == "rsa-sha2-256" || algorithm == "rsa-sha2-512" ? "ssh-rsa"
                                                                                : algorithm);
}

Result<HostKeyDoubts> FindDoubts(std::string_view known_hosts, std::string_view name) {
  const KeysByType trusted = TRY(TrustedByType(known_hosts, name));
  HostKeyDoubts doubts;
  for (const auto& [type, keys] : trusted) {
    if (keys.size() > 1) doubts.types_with_several_keys.push_back(type);
  }
  for (const KnownHostLine& line : TRY(crypto::ParseKnownHosts(known_hosts, name))) {
    if (AddsToOffer(line) && !trusted.contains(line.key.Type())) doubts.has_other_types = true;
  }
  return doubts;
}

Result<std::string> WithoutOutdatedKeys(std::string_view known_hosts, std::string_view name,
                                        const ServerKeys& server) {
  std::string kept;
  for (const KnownHostLine& line : TRY(crypto::ParseKnownHosts(known_hosts, name))) {
    const bool is_outdated =
        line.names_host && line.marker.empty() && std::ranges::count(server.shown, line.key) == 0;
    if (!is_outdated) kept.append(line.text).append("\n");
  }
  return kept;
}

Result<std::string> KnownHostsForFlux(std::string_view known_hosts, std::string_view name,
                                      const std::optional<ServerKeys>& server) {
  const KeysByType trusted = TRY(TrustedByType(known_hosts, name));
  std::string kept;
  std::map<std::string, SshPublicKey> first_in_flux;
  for (const KnownHostLine& line : TRY(crypto::ParseKnownHosts(known_hosts, name))) {
    if (Misleads(line, trusted, server)) continue;
    kept.append(line.text).append("\n");
    if (AddsToOffer(line) && line.names_host_in_go)
      first_in_flux.emplace(line.key.Type(), line.key);
  }
  std::string added;
  for (const auto& [type, keys] : trusted) {
    const auto shown = server ? std::ranges::find_first_of(keys, server->shown) : keys.end();
    const SshPublicKey& wanted = shown != keys.end() ? *shown : keys.front();
    if (first_in_flux[type] != wanted) added += fmt::format("{} {}\n", name, wanted.Line());
  }
  return added + kept;
}

}  // namespace flux::git
