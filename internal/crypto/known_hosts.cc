#include "internal/crypto/known_hosts.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/os/glob.h"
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

bool Matches(std::string_view patterns, const std::string& name) {
  if (ConsumePrefix(patterns, "|1|")) return MatchesHash(patterns, name);
  bool matched = false;
  for (std::string_view pattern : Split(patterns, ',')) {
    const bool negated = ConsumePrefix(pattern, "!");
    // Flux's own tools accept the default port written out.
    if (pattern.starts_with('[') && ConsumeSuffix(pattern, "]:22")) pattern.remove_prefix(1);
    // Only * and ? are special: brackets enclose a host that has a port.
    const std::string glob = ReplaceAll(ToLower(pattern), "[", "\\[");
    if (!os::MatchesGlob(glob, name)) continue;
    if (negated) return false;
    matched = true;
  }
  return matched;
}

}  // namespace

std::string KnownHostName(std::string_view host, int port) {
  return port == 22 ? std::string(host) : fmt::format("[{}]:{}", host, port);
}

Result<std::vector<SshPublicKey>> TrustedHostKeys(std::string_view known_hosts,
                                                  std::string_view name) {
  const std::string text = CleanKeyText(known_hosts);
  const std::string lower_name = ToLower(name);
  std::vector<SshPublicKey> trusted;
  std::vector<SshPublicKey> revoked;
  int number = 0;
  for (std::string_view line : Split(text, '\n')) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view marker = line.starts_with('@') ? NextField(line) : "";
    const std::string_view patterns = NextField(line);
    const std::string_view type = NextField(line);
    SshPublicKey key{Base64Decode(NextField(line)).value_or("")};
    if (type.empty() || key.Type() != type) {
      return Fail(ErrorCode::kInvalid,
                  "line {} of known_hosts is not a host, a key type and a key, as ssh-keyscan "
                  "prints them",
                  number);
    }
    if (marker == "@revoked") {
      revoked.push_back(std::move(key));
    } else if (marker.empty() && Matches(patterns, lower_name)) {
      trusted.push_back(std::move(key));
    }
  }
  std::erase_if(trusted, [&](const auto& key) { return std::ranges::count(revoked, key) > 0; });
  return trusted;
}

}  // namespace flux::crypto
