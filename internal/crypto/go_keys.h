// Which private keys Go's libraries, and so Flux, can read. They read fewer than PrivateKey does.
#pragma once

#include <cstdint>
#include <string_view>

namespace flux::crypto {

enum class GoKeyParser : uint8_t {
  kSsh,  // golang.org/x/crypto/ssh, given the passphrase
  kJwt,  // golang-jwt, which takes no passphrase
};

// Judges by the container and the cipher alone. `text` is clean, and PrivateKey can parse it.
bool GoCanRead(std::string_view text, GoKeyParser parser);

}  // namespace flux::crypto
