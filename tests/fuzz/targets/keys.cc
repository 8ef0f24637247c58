#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/known_hosts.h"
#include "internal/crypto/private_key.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

void CheckKnownHosts(std::string_view text) {
  const auto keys = crypto::TrustedHostKeys(text, "git.example.com");
  if (!keys) return;
  for (const crypto::SshPublicKey& key : *keys) {
    const std::string line = fmt::format("host {}\n", key.Line());
    Require(crypto::TrustedHostKeys(line, "host") == std::vector{key}, "a host key reads back");
    const auto revoked = crypto::TrustedHostKeys(fmt::format("{0}@revoked {0}", line), "host");
    Require(revoked && revoked->empty(), "a revoked key is not trusted");
  }
  Require(crypto::TrustedHostKeys(ReplaceAll(text, "\n", "\r\n"), "git.example.com") == *keys,
          "CRLF makes no difference to known_hosts");
}

void CheckPrivateKey(std::string text) {
  const Result<crypto::PrivateKey> key = crypto::PrivateKey::Parse(Secret(std::move(text)));
  if (!key) {
    Require(key.error().code == ErrorCode::kInvalid, "a bad key is invalid input");
    return;
  }
  const std::string line = fmt::format("host {}\n", key->public_key().Line());
  Require(crypto::TrustedHostKeys(line, "host") == std::vector{key->public_key()},
          "a key's public half reads back");
}

}  // namespace

// known_hosts, or a key. A key is also armoured here, so that a mutation can reach its fields.
void Keys(std::string_view input) {
  Require(Base64Decode(Base64Encode(input)) == input, "base64 reads back");
  CheckKnownHosts(input);
  CheckPrivateKey(std::string(input));
  CheckPrivateKey(fmt::format("-----BEGIN {0}PRIVATE KEY-----\n{1}\n-----END {0}PRIVATE KEY-----\n",
                              input.starts_with("openssh") ? "OPENSSH " : "", Base64Encode(input)));
}

}  // namespace flux::fuzz
