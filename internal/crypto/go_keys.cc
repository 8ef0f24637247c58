#include "internal/crypto/go_keys.h"

#include <algorithm>
#include <array>
#include <string>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/ssh_wire.h"

namespace flux::crypto {
namespace {

constexpr size_t kOpenSshMagicBytes = 15;
constexpr std::array kPemCiphers{"DES-CBC", "DES-EDE3-CBC", "AES-128-CBC", "AES-192-CBC",
                                 "AES-256-CBC"};

bool HasGoOpenSshCipher(std::string_view base64) {
  const std::string bytes = Base64Decode(base64).value_or("");
  SshReader reader(bytes);
  reader.Bytes(kOpenSshMagicBytes);
  const std::string_view cipher = reader.String();
  return cipher == "none" || cipher == "aes256-ctr" || cipher == "aes256-cbc";
}

}  // namespace

bool GoCanRead(std::string_view text, GoKeyParser parser) {
  // Go reads only the first block, and only if its two markers have lines of their own.
  const std::string lines = "\n" + std::string(text);
  const auto begun = Cut(lines, "\n-----BEGIN ");
  const auto labelled = begun ? Cut(begun->second, "-----\n") : begun;
  const auto block = labelled ? Cut(labelled->second, "\n-----END ") : labelled;
  if (!labelled || !block) return false;
  const std::string_view label = labelled->first;
  const std::string_view body = block->first;
  const bool is_for_ssh = parser == GoKeyParser::kSsh;

  if (label == "OPENSSH PRIVATE KEY") return is_for_ssh && HasGoOpenSshCipher(body);
  const bool is_traditional = label == "RSA PRIVATE KEY" || label == "EC PRIVATE KEY";
  if (const auto encryption = Cut(body, "DEK-Info: ")) {
    const std::string_view cipher = encryption->second.substr(0, encryption->second.find(','));
    return is_for_ssh && is_traditional && std::ranges::count(kPemCiphers, cipher) > 0;
  }
  return is_traditional || label == "PRIVATE KEY";
}

}  // namespace flux::crypto
