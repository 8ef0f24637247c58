#include "internal/crypto/ssh_public_key.h"

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/ssh_wire.h"

namespace flux::crypto {

std::string SshPublicKey::Type() const { return std::string(SshReader(blob).String()); }

std::string SshPublicKey::Line() const { return Type() + " " + Base64Encode(blob); }

std::string SshPublicKey::Fingerprint() const {
  return "SHA256:" + ReplaceAll(Base64Encode(Sha256(blob)), "=", "");
}

}  // namespace flux::crypto
