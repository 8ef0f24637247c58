#include "internal/crypto/private_key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_formats.h"
#include "internal/crypto/key_text.h"
#include "internal/crypto/ssh_wire.h"

namespace flux::crypto {
namespace {

constexpr size_t kMaxKeyBytes = 64 << 10;

// The content of an "mpint": big-endian, with a leading zero if the top bit would be set.
std::string SignedBytes(const BIGNUM* number) {
  std::string bytes(BN_num_bits(number) / 8 + 1, '\0');
  BN_bn2binpad(number, Writable(bytes), static_cast<int>(bytes.size()));
  return bytes;
}

Number Parameter(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  EVP_PKEY_get_bn_param(key, name, &number);
  return Number(number != nullptr ? number : BN_new());
}

// Null unless the key is on a curve that SSH knows.
const Curve* CurveOf(const EVP_PKEY* key) {
  std::array<char, 64> name{};
  EVP_PKEY_get_group_name(key, name.data(), name.size(), nullptr);
  for (const Curve& curve : kCurves) {
    if (std::string_view(name.data()) == curve.openssl_name) return &curve;
  }
  return nullptr;
}

Result<std::string> PublicBlob(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "RSA") == 1) {
    return SshStrings("ssh-rsa", SignedBytes(Parameter(key, OSSL_PKEY_PARAM_RSA_E).get()),
                      SignedBytes(Parameter(key, OSSL_PKEY_PARAM_RSA_N).get()));
  }
  if (EVP_PKEY_is_a(key, "ED25519") == 1) {
    std::string point(32, '\0');
    size_t size = point.size();
    EVP_PKEY_get_raw_public_key(key, Writable(point), &size);
    return SshStrings("ssh-ed25519", point);
  }
  const Curve* curve = CurveOf(key);
  if (curve == nullptr) {
    return Fail(ErrorCode::kInvalid,
                "the private key's type is not supported. Use RSA, Ed25519, or ECDSA on P-256, "
                "P-384 or P-521");
  }
  std::string point = "\x04";  // uncompressed
  for (const char* name : {OSSL_PKEY_PARAM_EC_PUB_X, OSSL_PKEY_PARAM_EC_PUB_Y}) {
    std::string coordinate((curve->bits + 7) / 8, '\0');
    BN_bn2binpad(Parameter(key, name).get(), Writable(coordinate),
                 static_cast<int>(coordinate.size()));
    point += coordinate;
  }
  return SshStrings(std::string("ecdsa-sha2-") + curve->ssh_name, curve->ssh_name, point);
}

// `digest` is null for Ed25519, which has its own.
Result<std::string> Sign(EVP_PKEY* key, const char* digest, std::string_view data) {
  const CHandle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  std::string signature(EVP_PKEY_get_size(key), '\0');
  size_t size = signature.size();
  if (EVP_DigestSignInit_ex(context.get(), nullptr, digest, nullptr, nullptr, key, nullptr) != 1 ||
      EVP_DigestSign(context.get(), Writable(signature), &size, Unsigned(data), data.size()) != 1) {
    ERR_clear_error();
    return Fail(ErrorCode::kInvalid, "the private key cannot sign: it is damaged or too short");
  }
  signature.resize(size);
  return signature;
}

std::string Base64Url(std::string_view bytes) {
  return ReplaceAll(ReplaceAll(ReplaceAll(Base64Encode(bytes), "+", "-"), "/", "_"), "=", "");
}

}  // namespace

Result<PrivateKey> PrivateKey::Parse(const Secret& text, const Secret& passphrase) {
  if (text.Reveal().size() > kMaxKeyBytes) {
    return Fail(ErrorCode::kInvalid, "the private key is longer than {} bytes", kMaxKeyBytes);
  }
  KeyHandle key = TRY(DecodePrivateKey(CleanKeyText(text.Reveal()), passphrase));
  std::string blob = TRY(PublicBlob(key.get()));
  return PrivateKey(std::move(key), SshPublicKey{std::move(blob)});
}

Result<Secret> PrivateKey::ToPkcs8() const {
  const KeyHandle copy(EVP_PKEY_dup(key_.get()));
  if (copy && CurveOf(key_.get()) != nullptr) {
    EVP_PKEY_set_utf8_string_param(copy.get(), OSSL_PKEY_PARAM_EC_ENCODING,
                                   OSSL_PKEY_EC_ENCODING_GROUP);
  }
  const CHandle<BIO, BIO_free> output(BIO_new(BIO_s_mem()));
  if (!copy || PEM_write_bio_PrivateKey(output.get(), copy.get(), nullptr, nullptr, 0, nullptr,
                                        nullptr) != 1) {
    ERR_clear_error();
    return Fail(ErrorCode::kInvalid, "the private key is damaged, and cannot be written as PEM");
  }
  char* text = nullptr;
  const long size = BIO_get_mem_data(output.get(), &text);
  return Secret(std::string(text, size));
}

bool PrivateKey::HadExplicitCurve() const {
  int is_explicit = 0;
  EVP_PKEY_get_int_param(key_.get(), OSSL_PKEY_PARAM_EC_DECODED_FROM_EXPLICIT_PARAMS, &is_explicit);
  return is_explicit == 1;
}

Result<std::string> PrivateKey::SignForSsh(std::string_view data,
                                           std::string_view algorithm) const {
  const std::string type = public_key_.Type();
  if (type == "ssh-rsa") {
    const char* digest = algorithm == "ssh-rsa"        ? "SHA1"
                         : algorithm == "rsa-sha2-256" ? "SHA256"
                                                       : "SHA512";
    return SshStrings(algorithm, TRY(Sign(key_.get(), digest, data)));
  }
  if (type == "ssh-ed25519") return SshStrings(type, TRY(Sign(key_.get(), nullptr, data)));
  const std::string der = TRY(Sign(key_.get(), CurveOf(key_.get())->digest, data));
  const unsigned char* cursor = Unsigned(der);
  const CHandle<ECDSA_SIG, ECDSA_SIG_free> pair(
      d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(der.size())));
  return SshStrings(type, SshStrings(SignedBytes(ECDSA_SIG_get0_r(pair.get())),
                                     SignedBytes(ECDSA_SIG_get0_s(pair.get()))));
}

// The layout is in OpenSSH's PROTOCOL.sshsig.
Result<std::string> PrivateKey::SignDetached(std::string_view message,
                                             std::string_view purpose) const {
  std::string digest(SHA512_DIGEST_LENGTH, '\0');
  SHA512(Unsigned(message), message.size(), Writable(digest));
  const std::string signature =
      TRY(SignForSsh("SSHSIG" + SshStrings(purpose, "", "sha512", digest), "rsa-sha2-512"));
  const std::string base64 = Base64Encode(
      "SSHSIG" + SshUint32(1) + SshStrings(public_key_.blob, purpose, "", "sha512", signature));
  constexpr size_t kWidth = 70;
  std::string armoured = "-----BEGIN SSH SIGNATURE-----\n";
  for (size_t at = 0; at < base64.size(); at += kWidth) armoured.append(base64, at, kWidth) += '\n';
  return armoured + "-----END SSH SIGNATURE-----\n";
}

Result<Secret> PrivateKey::SignJwt(std::string_view claims_json) const {
  if (public_key_.Type() != "ssh-rsa") return Fail(ErrorCode::kInvalid, "an RSA key is needed");
  const std::string token =
      Base64Url(R"({"alg":"RS256","typ":"JWT"})") + "." + Base64Url(claims_json);
  const std::string signature = TRY(Sign(key_.get(), "SHA256", token));
  return Secret(token + "." + Base64Url(signature));
}

}  // namespace flux::crypto
