#pragma once

#include <string>

namespace flux::crypto {

struct SshPublicKey {
  std::string blob;  // in SSH's wire encoding

  // "ssh-ed25519", "ssh-rsa", "ecdsa-sha2-nistp256" and so on.
  std::string Type() const;
  // "ssh-ed25519 AAAA...", as in authorized_keys, with no comment or newline.
  std::string Line() const;
  // "SHA256:...", as ssh-keygen prints it.
  std::string Fingerprint() const;

  bool operator==(const SshPublicKey&) const = default;
};

}  // namespace flux::crypto
