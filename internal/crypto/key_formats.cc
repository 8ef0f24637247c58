#include "internal/crypto/key_formats.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/ssh_wire.h"

// OpenSSH's key derivation, which OpenSSL lacks. libssh2 has it in its static library, though not
// in its headers.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int _libssh2_bcrypt_pbkdf(const char* passphrase, size_t passphrase_size,
                                     const uint8_t* salt, size_t salt_size, uint8_t* key,
                                     size_t key_size, unsigned int rounds);

namespace flux::crypto {
namespace {

// ssh-keygen uses 16 to 24, and hardening guides 100. Each takes several milliseconds.
constexpr uint32_t kMaxRounds = 2000;

std::unexpected<Error> Damaged() {
  return Fail(ErrorCode::kInvalid, "the private key is damaged or cut short");
}

std::unexpected<Error> Locked(const Secret& passphrase) {
  return Fail(ErrorCode::kInvalid, "the private key is encrypted, and {}",
              passphrase.empty() ? "no passphrase was given" : "the passphrase is wrong");
}

Number ReadNumber(SshReader& reader) {
  const std::string_view bytes = reader.String();
  return Number(BN_bin2bn(Unsigned(bytes), static_cast<int>(bytes.size()), nullptr));
}

using Parameters = CHandle<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free>;

KeyHandle BuildKey(const char* type, const Parameters& builder) {
  const CHandle<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const CHandle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  if (parameters && EVP_PKEY_fromdata_init(context.get()) == 1) {
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get());
  }
  return KeyHandle(key);
}

KeyHandle ReadRsa(SshReader& reader) {
  const Parameters builder(OSSL_PARAM_BLD_new());
  std::vector<Number> numbers;
  const auto add = [&](const char* name, Number number) {
    const BIGNUM* kept = numbers.emplace_back(std::move(number)).get();
    OSSL_PARAM_BLD_push_BN(builder.get(), name, kept);
    return kept;
  };
  add(OSSL_PKEY_PARAM_RSA_N, ReadNumber(reader));
  add(OSSL_PKEY_PARAM_RSA_E, ReadNumber(reader));
  const BIGNUM* exponent = add(OSSL_PKEY_PARAM_RSA_D, ReadNumber(reader));
  add(OSSL_PKEY_PARAM_RSA_COEFFICIENT1, ReadNumber(reader));
  // PKCS #8 also holds the private exponent modulo one less than each prime, which OpenSSH omits.
  const CHandle<BN_CTX, BN_CTX_free> scratch(BN_CTX_new());
  for (const auto& [prime_name, remainder_name] :
       {std::pair(OSSL_PKEY_PARAM_RSA_FACTOR1, OSSL_PKEY_PARAM_RSA_EXPONENT1),
        std::pair(OSSL_PKEY_PARAM_RSA_FACTOR2, OSSL_PKEY_PARAM_RSA_EXPONENT2)}) {
    const Number modulus(BN_dup(add(prime_name, ReadNumber(reader))));
    Number remainder(BN_new());
    if (!modulus || BN_sub_word(modulus.get(), 1) != 1 ||
        BN_nnmod(remainder.get(), exponent, modulus.get(), scratch.get()) != 1) {
      ERR_clear_error();
      return nullptr;
    }
    add(remainder_name, std::move(remainder));
  }
  return BuildKey("RSA", builder);
}

KeyHandle ReadEcdsa(SshReader& reader) {
  const auto curve = std::ranges::find(kCurves, reader.String(), &Curve::ssh_name);
  if (curve == kCurves.end()) return nullptr;
  const std::string_view point = reader.String();
  const Number scalar = ReadNumber(reader);
  const Parameters builder(OSSL_PARAM_BLD_new());
  OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve->openssl_name,
                                  0);
  OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                   point.size());
  OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY, scalar.get());
  return reader.ok() ? BuildKey("EC", builder) : nullptr;
}

KeyHandle ReadEd25519(SshReader& reader) {
  reader.String();  // the public half
  const std::string_view seed = reader.String().substr(0, 32);
  return KeyHandle(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, Unsigned(seed), seed.size()));
}

// `name` is OpenSSH's, such as "aes256-ctr" or "aes128-gcm@openssh.com".
Result<std::string> Decrypt(std::string_view name, SshReader derivation, std::string_view sealed,
                            const Secret& passphrase) {
  const EVP_CIPHER* cipher =
      EVP_get_cipherbyname(ReplaceAll(name.substr(0, name.find('@')), "aes", "aes-").c_str());
  if (cipher == nullptr || !name.starts_with("aes")) {
    return Fail(ErrorCode::kInvalid,
                "the private key is encrypted with {}, and only AES is supported. Convert it with "
                "`ssh-keygen -p -Z aes256-ctr`",
                Quote(name.substr(0, 40)));
  }
  if (passphrase.empty()) return Locked(passphrase);
  const std::string_view salt = derivation.String();
  const uint32_t rounds = derivation.Uint32();
  if (rounds > kMaxRounds) {
    return Fail(ErrorCode::kInvalid,
                "the private key asks for {} rounds of bcrypt; the limit is {}", rounds,
                kMaxRounds);
  }
  const int key_size = EVP_CIPHER_get_key_length(cipher);
  std::string material(key_size + EVP_CIPHER_get_iv_length(cipher), '\0');
  if (_libssh2_bcrypt_pbkdf(passphrase.Reveal().data(), passphrase.Reveal().size(), Unsigned(salt),
                            salt.size(), Writable(material), material.size(), rounds) != 0) {
    return Damaged();
  }
  const CHandle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  std::string plain(sealed.size() + EVP_MAX_BLOCK_LENGTH, '\0');
  int size = 0;
  if (EVP_DecryptInit(context.get(), cipher, Unsigned(material), Unsigned(material) + key_size) !=
          1 ||
      EVP_CIPHER_CTX_set_padding(context.get(), 0) != 1 ||
      EVP_DecryptUpdate(context.get(), Writable(plain), &size, Unsigned(sealed),
                        static_cast<int>(sealed.size())) != 1) {
    return Damaged();
  }
  plain.resize(size);
  return plain;
}

// The layout is in OpenSSH's PROTOCOL.key.
Result<KeyHandle> DecodeOpenSsh(std::string_view base64, const Secret& passphrase) {
  const Result<std::string> bytes = Base64Decode(base64);
  if (!bytes) return Damaged();
  constexpr std::string_view kMagic("openssh-key-v1\0", 15);
  SshReader file(*bytes);
  if (file.Bytes(kMagic.size()) != kMagic) return Damaged();
  const std::string_view cipher = file.String();
  file.String();  // the derivation's name, which is always "bcrypt" or "none"
  const SshReader derivation(file.String());
  file.Uint32();  // the number of keys, which is always 1
  file.String();  // the public key
  std::string section(file.String());
  if (!file.ok()) return Damaged();
  if (cipher != "none") section = TRY(Decrypt(cipher, derivation, section, passphrase));

  SshReader reader(section);
  const uint32_t check = reader.Uint32();
  if (reader.Uint32() != check) return cipher == "none" ? Damaged() : Locked(passphrase);
  const std::string_view type = reader.String();
  KeyHandle key;
  if (type == "ssh-rsa") {
    key = ReadRsa(reader);
  } else if (type.starts_with("ecdsa-sha2-")) {
    key = ReadEcdsa(reader);
  } else if (type == "ssh-ed25519") {
    key = ReadEd25519(reader);
  } else {
    return Fail(ErrorCode::kInvalid, "the private key has type {}. Use RSA, ECDSA or Ed25519",
                Quote(type.substr(0, 40)));
  }
  if (!key || !reader.ok()) return Damaged();
  return key;
}

Result<KeyHandle> DecodePem(std::string_view text, const Secret& passphrase) {
  const CHandle<BIO, BIO_free> input(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  // Given a passphrase, even an empty one, OpenSSL does not prompt on the terminal.
  std::string phrase = passphrase.Reveal();
  KeyHandle key(PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, phrase.data()));
  ERR_clear_error();
  if (key) return key;
  return text.contains("ENCRYPTED") ? Locked(passphrase) : Damaged();
}

}  // namespace

Result<KeyHandle> DecodePrivateKey(std::string_view text, const Secret& passphrase) {
  if (const auto begun = Cut(text, "-----BEGIN OPENSSH PRIVATE KEY-----")) {
    return DecodeOpenSsh(begun->second.substr(0, begun->second.find('-')), passphrase);
  }
  if (text.contains("PRIVATE KEY-----")) return DecodePem(text, passphrase);
  if (text.starts_with("ssh-") || text.starts_with("ecdsa-") || text.contains("PUBLIC KEY")) {
    return Fail(ErrorCode::kInvalid, "this is a public key, and the private one is needed");
  }
  return Fail(ErrorCode::kInvalid,
              "this is not a private key in PEM or OpenSSH format. Give the file's content, which "
              "starts with -----BEGIN, and not its path");
}

}  // namespace flux::crypto
