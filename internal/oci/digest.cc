#include "internal/oci/digest.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "internal/base/c_handle.h"
#include "internal/base/encoding.h"
#include "internal/base/strings.h"

namespace flux::oci {
namespace {

constexpr std::string_view kAlgorithm = "sha256:";

std::string Spell(std::string_view hash) { return std::string(kAlgorithm) + HexEncode(hash); }

Status CheckOpenSsl(int result) {
  if (result != 1) return Fail(ErrorCode::kFailed, "OpenSSL cannot compute SHA-256");
  return {};
}

}  // namespace

bool IsDigest(std::string_view text) {
  return ConsumePrefix(text, kAlgorithm) && text.size() == size_t{2} * SHA256_DIGEST_LENGTH &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string DigestOf(std::string_view bytes) { return Spell(Sha256(bytes)); }

Result<std::string> DigestOf(const os::OpenFile& file) {
  const CHandle<EVP_MD_CTX, EVP_MD_CTX_free> state(EVP_MD_CTX_new());
  TRY(CheckOpenSsl(state ? EVP_DigestInit(state.get(), EVP_sha256()) : 0));
  TRY(file.ReadInPieces([&](std::string_view piece) {
    return CheckOpenSsl(EVP_DigestUpdate(state.get(), piece.data(), piece.size()));
  }));
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  TRY(CheckOpenSsl(
      EVP_DigestFinal(state.get(), reinterpret_cast<unsigned char*>(hash.data()), nullptr)));
  return Spell(hash);
}

}  // namespace flux::oci
