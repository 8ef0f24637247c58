#include "internal/base/encoding.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

namespace flux {
namespace {

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* WritableBytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

std::string Base64Encode(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(WritableBytes(text), Bytes(bytes), static_cast<int>(bytes.size())));
  return text;
}

Result<std::string> Base64Decode(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return std::string_view(" \t\r\n").contains(c); });
  digits.erase(digits.find_last_not_of('=') + 1);
  const size_t size = digits.size() * 3 / 4;
  // OpenSSL would accept padding in the middle, and would stop quietly at a dash.
  const bool well_formed = digits.size() % 4 != 1 && digits.find_first_of("=-") == digits.npos;
  digits.append((4 - digits.size() % 4) % 4, '=');
  std::string bytes(digits.size() / 4 * 3, '\0');
  if (!well_formed ||
      EVP_DecodeBlock(WritableBytes(bytes), Bytes(digits), static_cast<int>(digits.size())) < 0) {
    return Fail(ErrorCode::kInvalid, "not valid base64");
  }
  bytes.resize(size);
  return bytes;
}

std::string HexEncode(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(Bytes(bytes), bytes.size(), WritableBytes(digest));
  return digest;
}

}  // namespace flux
