// RSA, ECDSA and Ed25519 private keys, as SSH and JSON Web Tokens use them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/secret.h"
#include "internal/crypto/ssh_public_key.h"

struct evp_pkey_st;

namespace flux::crypto {

// Immutable, cheap to copy, and safe to share between threads.
class PrivateKey {
 public:
  // Reads OpenSSH's format, PKCS#1, PKCS#8 or SEC1. The kInvalid error tells a missing or wrong
  // passphrase from text that is not a key. A passphrase that is not needed is ignored.
  static Result<PrivateKey> Parse(const Secret& text, const Secret& passphrase = {});

  const SshPublicKey& public_key() const { return public_key_; }
  // The key in PKCS #8, as PEM text with no encryption. The same key always gives the same text.
  Result<Secret> ToPkcs8() const;
  // Whether an ECDSA key's text spelt out its curve's parameters, in place of the curve's name.
  bool HadExplicitCurve() const;

  // A signature as SSH encodes it: the algorithm's name, then its bytes. `algorithm` chooses the
  // digest for an RSA key ("rsa-sha2-512", "rsa-sha2-256" or "ssh-rsa"); other keys have only one.
  Result<std::string> SignForSsh(std::string_view data, std::string_view algorithm) const;
  // What `ssh-keygen -Y sign -n PURPOSE` prints.
  Result<std::string> SignDetached(std::string_view message, std::string_view purpose) const;
  // A JSON Web Token with these claims, signed by RS256. kInvalid unless this is an RSA key.
  Result<Secret> SignJwt(std::string_view claims_json) const;

 private:
  PrivateKey(std::shared_ptr<evp_pkey_st> key, SshPublicKey public_key)
      : key_(std::move(key)), public_key_(std::move(public_key)) {}

  std::shared_ptr<evp_pkey_st> key_;
  SshPublicKey public_key_;
};

}  // namespace flux::crypto
