#include "internal/crypto/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

#include "internal/base/c_handle.h"

namespace flux::crypto {
namespace {

// Wide enough that a clock set during a long run does not matter.
constexpr int kValidDaysBefore = 1;
constexpr int kValidDaysAfter = 365;

std::unexpected<Error> OpenSslFailure() {
  std::array<char, 256> reason{};
  ERR_error_string_n(ERR_get_error(), reason.data(), reason.size());
  return Fail(ErrorCode::kFailed, "cannot make a TLS certificate: {}", reason.data());
}

bool Describe(X509* certificate, const std::string& host) {
  X509_NAME* name = X509_get_subject_name(certificate);
  const CHandle<X509_EXTENSION, X509_EXTENSION_free> dns_name(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, ("DNS:" + host).c_str()));
  return dns_name && X509_set_version(certificate, X509_VERSION_3) &&
         ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
         X509_time_adj_ex(X509_getm_notBefore(certificate), -kValidDaysBefore, 0, nullptr) &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), kValidDaysAfter, 0, nullptr) &&
         X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_ASC,
                                    reinterpret_cast<const unsigned char*>(host.c_str()), -1, -1,
                                    0) &&
         X509_set_issuer_name(certificate, name) && X509_add_ext(certificate, dns_name.get(), -1);
}

// What `write` puts in the BIO that it is given.
template <typename Write>
Result<std::string> Written(Write write) {
  const CHandle<BIO, BIO_free> bio(BIO_new(BIO_s_mem()));
  if (!bio || write(bio.get()) != 1) return OpenSslFailure();
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(bio.get(), &data));
  return std::string(data, size);
}

}  // namespace

Result<ServerCertificate> NewServerCertificate(const std::string& host) {
  const CHandle<EVP_PKEY, EVP_PKEY_free> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const CHandle<X509, X509_free> certificate(X509_new());
  if (!key || !certificate || !Describe(certificate.get(), host) ||
      X509_set_pubkey(certificate.get(), key.get()) != 1 ||
      X509_sign(certificate.get(), key.get(), EVP_sha256()) <= 0) {
    return OpenSslFailure();
  }
  ServerCertificate result;
  result.der = TRY(Written([&](BIO* bio) { return i2d_X509_bio(bio, certificate.get()); }));
  result.pem = TRY(Written([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate.get()); }));
  result.key_pem = Secret(TRY(Written([&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  })));
  return result;
}

}  // namespace flux::crypto
