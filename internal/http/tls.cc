#include "internal/http/tls.h"

#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <string>

#include "internal/base/c_handle.h"
#include "internal/base/local_files.h"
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

// Like Go, this passes over a damaged certificate in a bundle of authorities.
Result<Certificates> ReadCertificates(std::string_view pem, std::string_view what, bool is_bundle) {
  const auto input = OpenPem(pem);
  Certificates certificates;
  size_t first_damaged = 0;
  for (size_t block = 1; BIO_pending(input.get()) > 0; ++block) {
    ERR_clear_error();
    if (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, NoPassphrase, nullptr)) {
      certificates.emplace_back(certificate, X509_free);
    } else if (ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) {
      break;
    } else if (first_damaged == 0) {
      first_damaged = block;
    }
  }
  ERR_clear_error();
  if (first_damaged != 0 && (!is_bundle || certificates.empty())) {
    return Fail(ErrorCode::kInvalid, "{} is damaged: its PEM block {} cannot be read", what,
                first_damaged);
  }
  if (certificates.empty()) {
    return Fail(ErrorCode::kInvalid,
                "{} is not PEM text with a \"-----BEGIN CERTIFICATE-----\" line. Give the text "
                "itself, not its path or its base64 encoding",
                what);
  }
  return certificates;
}

void LoadBundle(X509_STORE* store) {
  X509_STORE_load_file(store, os::TrustedCertificateBundle().c_str());
}

void LoadLooseFiles(X509_STORE* store) {
  for (const std::string& directory : os::LooseCertificateFolders()) {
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

std::string Der(X509* certificate) {
  std::string der(std::max(i2d_X509(certificate, nullptr), 0), '\0');
  auto* cursor = reinterpret_cast<unsigned char*>(der.data());
  if (!der.empty()) i2d_X509(certificate, &cursor);
  return der;
}

void FreeCertificates(STACK_OF(X509) * stack) { sk_X509_pop_free(stack, X509_free); }
using CertificateStack = CHandle<STACK_OF(X509), FreeCertificates>;

// Null unless the system's own store vouches for the server.
CertificateStack AskSystemStore(X509_STORE_CTX* check) {
  os::CertificateChain presented{Der(X509_STORE_CTX_get0_cert(check))};
  const STACK_OF(X509)* others = X509_STORE_CTX_get0_untrusted(check);
  for (int i = 0; i < sk_X509_num(others); ++i) presented.push_back(Der(sk_X509_value(others, i)));
  CertificateStack trusted;
  for (const std::string& der : os::FindTrustedChain(presented)) {
    if (!trusted) trusted.reset(sk_X509_new_null());
    const auto* cursor = reinterpret_cast<const unsigned char*>(der.data());
    if (X509* parsed = d2i_X509(nullptr, &cursor, static_cast<long>(der.size())))
      sk_X509_push(trusted.get(), parsed);
  }
  return trusted;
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
    const Certificates authorities =
        TRY(ReadCertificates(options.ca_pem, "the CA certificate", /*is_bundle=*/true));
    for (const auto& authority : authorities) X509_STORE_add_cert(anchors_.get(), authority.get());
  }
  use_system_roots_ = !options.insecure && (options.ca_pem.empty() || options.keep_system_roots);
  if (const std::string folders = os::TrustedCertificateFolders();
      use_system_roots_ && !folders.empty())
    X509_STORE_load_path(anchors_.get(), folders.c_str());
  return {};
}

Status TlsConfig::SetIdentity(const ClientOptions& options) {
  if (options.client_certificate_pem.empty() != options.client_key_pem.empty()) {
    return Fail(ErrorCode::kInvalid, "a client certificate and its key must be given together");
  }
  if (options.client_key_pem.empty()) return {};
  chain_ = TRY(ReadCertificates(options.client_certificate_pem, "the client certificate",
                                /*is_bundle=*/false));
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

void TlsConfig::Attach(void* easy) {
  curl_easy_setopt(easy, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  // Configure() supplies every anchor, whatever paths libcurl was built with.
  for (const auto option :
       {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH}) {
    curl_easy_setopt(easy, option, nullptr);
  }
  const curl_ssl_ctx_callback configure = [](CURL*, void* ssl, void* self) {
    const bool ok = static_cast<TlsConfig*>(self)->Configure(static_cast<SSL_CTX*>(ssl));
    return ok ? CURLE_OK : CURLE_SSL_CERTPROBLEM;
  };
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, configure);
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, this);
}

bool TlsConfig::Configure(SSL_CTX* ssl) {
  // RFC 5746 protects only renegotiation. Like Go, refuse that, and so do without the extension.
  SSL_CTX_set_options(ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_LEGACY_SERVER_CONNECT);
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
// the given anchors nor the hashed directory can vouch for. Loose files cost more again. The word
// of the system's store counts for one handshake, since it may trust a root for only some servers.
int TlsConfig::Verify(X509_STORE_CTX* check, void* self) {
  auto& config = *static_cast<TlsConfig*>(self);
  CertificateStack vouched_for;
  if (config.use_system_roots_ && !ChainsToAnchor(check)) {
    try {
      std::call_once(config.bundle_loaded_, LoadBundle, config.anchors_.get());
      if (!ChainsToAnchor(check))
        std::call_once(config.loose_files_loaded_, LoadLooseFiles, config.anchors_.get());
      if (!ChainsToAnchor(check)) vouched_for = AskSystemStore(check);
    } catch (const std::exception&) {
      return 0;
    }
    ERR_clear_error();
  }
  if (vouched_for) X509_STORE_CTX_set0_trusted_stack(check, vouched_for.get());
  return X509_verify_cert(check);
}

}  // namespace flux::http
