#include "internal/http/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <string>

#include "internal/base/c_handle.h"
#include "internal/base/environment.h"
#include "internal/base/local_files.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/trust.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"

namespace flux::http {
namespace {

using Certificates = std::vector<std::shared_ptr<X509>>;

// Reads PEM text as people paste it: OpenSSL alone rejects indentation and blank lines.
CHandle<BIO, BIO_free> OpenPem(std::string_view text) {
  CHandle<BIO, BIO_free> input(BIO_new(BIO_s_mem()));
  const std::string clean = crypto::CleanKeyText(text);
  for (const std::string_view line : Split(clean, '\n')) {
    if (!line.empty()) BIO_puts(input.get(), fmt::format("{}\n", line).c_str());
  }
  return input;
}

// Stands in for OpenSSL's prompt on the terminal.
int NoPassphrase(char*, int, int, void*) { return -1; }

Result<Certificates> ReadCertificates(std::string_view pem, std::string_view what) {
  const auto input = OpenPem(pem);
  Certificates certificates;
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, NoPassphrase, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  const bool read_to_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!read_to_end) {
    return Fail(ErrorCode::kInvalid, "{} is damaged: its PEM block {} cannot be read", what,
                certificates.size() + 1);
  }
  if (certificates.empty()) {
    return Fail(ErrorCode::kInvalid,
                "{} is not PEM text with a \"-----BEGIN CERTIFICATE-----\" line. Give the text "
                "itself, not its path or its base64 encoding",
                what);
  }
  return certificates;
}

void LoadBundles(X509_STORE* store) {
  X509_STORE_load_file(store, os::TrustedCertificateBundle().c_str());
  // Go reads every file in these directories, whether or not it is named for its hash.
  for (const std::string& directory : os::SplitPathList(GetEnv("SSL_CERT_DIR"))) {
    const Result<std::vector<std::string>> names = ListLocalDirectory(directory);
    if (!names) continue;
    for (const std::string& name : *names) {
      if (name.starts_with('.')) continue;
      X509_STORE_load_file(store, fmt::format("{}/{}", directory, name).c_str());
    }
  }
}

bool ChainsToAnchor(X509_STORE_CTX* check) {
  const CHandle<X509_STORE_CTX, X509_STORE_CTX_free> trial(X509_STORE_CTX_new());
  return trial &&
         X509_STORE_CTX_init(trial.get(), X509_STORE_CTX_get0_store(check),
                             X509_STORE_CTX_get0_cert(check),
                             X509_STORE_CTX_get0_untrusted(check)) == 1 &&
         X509_verify_cert(trial.get()) == 1;
}

}  // namespace

Result<std::unique_ptr<TlsConfig>> TlsConfig::New(const ClientOptions& options) {
  auto config = std::make_unique<TlsConfig>();
  TRY(config->SetAnchors(options));
  TRY(config->SetIdentity(options));
  return config;
}

Status TlsConfig::SetAnchors(const ClientOptions& options) {
  anchors_.reset(X509_STORE_new(), X509_STORE_free);
  // An intermediate, or the server's own certificate, may be given as the anchor.
  X509_STORE_set_flags(anchors_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  if (!options.ca_pem.empty()) {
    const Certificates authorities = TRY(ReadCertificates(options.ca_pem, "the CA certificate"));
    for (const auto& authority : authorities) X509_STORE_add_cert(anchors_.get(), authority.get());
  }
  use_system_roots_ = !options.insecure && (options.ca_pem.empty() || options.keep_system_roots);
  if (use_system_roots_)
    X509_STORE_load_path(anchors_.get(), os::TrustedCertificateFolders().c_str());
  return {};
}

Status TlsConfig::SetIdentity(const ClientOptions& options) {
  if (options.client_certificate_pem.empty() != options.client_key_pem.empty()) {
    return Fail(ErrorCode::kInvalid, "a client certificate and its key must be given together");
  }
  if (options.client_key_pem.empty()) return {};
  chain_ = TRY(ReadCertificates(options.client_certificate_pem, "the client certificate"));
  const auto input = OpenPem(options.client_key_pem.Reveal());
  key_.reset(PEM_read_bio_PrivateKey(input.get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  const bool paired = key_ && X509_check_private_key(chain_.front().get(), key_.get()) == 1;
  ERR_clear_error();
  if (!key_) return Fail(ErrorCode::kInvalid, "the client key is not an unencrypted PEM key");
  if (!paired) {
    return Fail(ErrorCode::kInvalid, "the client key does not belong to the client certificate");
  }
  return {};
}

bool TlsConfig::Configure(SSL_CTX* ssl) {
  SSL_CTX_set1_cert_store(ssl, anchors_.get());
  SSL_CTX_set_cert_verify_callback(ssl, Verify, this);
  if (!key_) return true;
  bool ok = SSL_CTX_use_certificate(ssl, chain_.front().get()) == 1 &&
            SSL_CTX_use_PrivateKey(ssl, key_.get()) == 1;
  for (size_t i = 1; ok && i < chain_.size(); ++i) {
    ok = SSL_CTX_add1_chain_cert(ssl, chain_[i].get()) == 1;
  }
  return ok;
}

// Parsing the system's bundle costs more than a handshake, so it waits for a server that neither
// the given anchors nor the hashed directory can vouch for.
int TlsConfig::Verify(X509_STORE_CTX* check, void* self) {
  auto& config = *static_cast<TlsConfig*>(self);
  if (config.use_system_roots_ && !ChainsToAnchor(check)) {
    try {
      std::call_once(config.bundle_loaded_, LoadBundles, config.anchors_.get());
    } catch (const std::exception&) {
      return 0;
    }
    ERR_clear_error();
  }
  return X509_verify_cert(check);
}

}  // namespace flux::http
