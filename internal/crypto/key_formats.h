// Private keys from text, for private_key.cc.
#pragma once

#include <openssl/evp.h>

#include <array>
#include <string_view>

#include "internal/base/c_handle.h"
#include "internal/base/result.h"
#include "internal/base/secret.h"

namespace flux::crypto {

using KeyHandle = CHandle<EVP_PKEY, EVP_PKEY_free>;
using Number = CHandle<BIGNUM, BN_clear_free>;

struct Curve {
  int bits;
  const char* ssh_name;
  const char* openssl_name;
  const char* digest;
};

inline constexpr std::array kCurves = {Curve{256, "nistp256", "prime256v1", "SHA256"},
                                       Curve{384, "nistp384", "secp384r1", "SHA384"},
                                       Curve{521, "nistp521", "secp521r1", "SHA512"}};

inline const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
inline unsigned char* Writable(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

// `text` is clean, and in OpenSSH's format or any PEM that OpenSSL reads.
Result<KeyHandle> DecodePrivateKey(std::string_view text, const Secret& passphrase);

}  // namespace flux::crypto
