#include "internal/crypto/known_hosts.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/glob.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_formats.h"
#include "internal/crypto/key_text.h"

namespace flux::crypto {
namespace {

std::string_view NextField(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find_first_of(" \t"));
  line = Trim(line.substr(field.size()));
  return field;
}

// `hashed` is "SALT|DIGEST", both in base64.
bool MatchesHash(std::string_view hashed, const std::string& name) {
  const auto parts = Cut(hashed, "|");
  if (!parts) return false;
  const std::string salt = Base64Decode(parts->first).value_or("");
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha1(), salt.data(), static_cast<int>(salt.size()), Unsigned(name), name.size(),
       Writable(digest), nullptr);
  return Base64Encode(digest) == parts->second;
}

// Flux's own tools also accept the default port written out, and a port with no brackets.
std::string AsOpenSshWritesIt(std::string_view pattern) {
  std::string text(pattern);
  if (!pattern.starts_with('[') && std::ranges::count(pattern, ':') == 1)
    text = "[" + ReplaceAll(pattern, ":", "]:");
  return text.starts_with('[') && text.ends_with("]:22") ? text.substr(1, text.size() - 5) : text;
}

// Empty for the default port.
std::string_view PortIn(std::string_view name) {
  return name.substr(std::min(name.rfind("]:"), name.size()));
}

bool Matches(std::string_view patterns, std::string_view name, bool as_go) {
  const auto fold = [&](std::string_view text) {
    return as_go ? std::string(text) : ToLower(text);
  };
  if (ConsumePrefix(patterns, "|1|")) return MatchesHash(patterns, fold(name));
  bool matched = false;
  for (std::string_view written : Split(patterns, ',')) {
    const bool negated = ConsumePrefix(written, "!");
    const std::string pattern = AsOpenSshWritesIt(written);
    if (as_go && PortIn(pattern) != PortIn(name)) continue;
    // Only * and ? are special: brackets enclose a host that has a port.
    if (!MatchesGlob(ReplaceAll(fold(pattern), "[", "\\["), fold(name))) continue;
    if (negated) return false;
    matched = true;
  }
  return matched;
}

}  // namespace

std::string KnownHostName(std::string_view host, int port) {
  return port == 22 ? std::string(host) : fmt::format("[{}]:{}", host, port);
}

Result<std::vector<KnownHostLine>> ParseKnownHosts(std::string_view known_hosts,
                                                   std::string_view name) {
  const std::string clean = CleanKeyText(known_hosts);
  std::vector<KnownHostLine> lines;
  for (std::string_view rest : Split(Trim(clean), '\n')) {
    KnownHostLine& line = lines.emplace_back(KnownHostLine{.text = std::string(rest)});
    if (rest.empty() || rest.starts_with('#')) continue;
    if (rest.starts_with('@')) line.marker = NextField(rest);
    const std::string_view patterns = NextField(rest);
    const std::string_view type = NextField(rest);
    line.key = {Base64Decode(NextField(rest)).value_or("")};
    if (type.empty() || line.key.Type() != type) {
      return Fail(ErrorCode::kInvalid,
                  "line {} of known_hosts is not a host, a key type and a key, as ssh-keyscan "
                  "prints them",
                  lines.size());
    }
    line.names_host = Matches(patterns, name, /*as_go=*/false);
    line.names_host_in_go = Matches(patterns, name, /*as_go=*/true);
  }
  return lines;
}

Result<std::vector<SshPublicKey>> TrustedHostKeys(std::string_view known_hosts,
                                                  std::string_view name) {
  std::vector<SshPublicKey> trusted;
  std::vector<SshPublicKey> revoked;
  for (KnownHostLine& line : TRY(ParseKnownHosts(known_hosts, name))) {
    if (line.marker == "@revoked") {
      revoked.push_back(std::move(line.key));
    } else if (line.marker.empty() && line.names_host) {
      trusted.push_back(std::move(line.key));
    }
  }
  std::erase_if(trusted, [&](const auto& key) { return std::ranges::count(revoked, key) > 0; });
  return trusted;
}

}  // namespace flux::crypto
