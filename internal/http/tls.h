#pragma once

#include <openssl/types.h>

#include <memory>
#include <mutex>
#include <vector>

#include "internal/http/client.h"

namespace flux::http {

// One client's trust anchors and identity, parsed once and shared by all its connections.
class TlsConfig {
 public:
  static Result<std::unique_ptr<TlsConfig>> New(const ClientOptions& options);

  // Makes a libcurl handle use these for every TLS connection, to a proxy too. This object must
  // outlive the handle. Safe to call from any thread.
  void Attach(void* easy);

 private:
  bool Configure(SSL_CTX* ssl);
  Status SetAnchors(const ClientOptions& options);
  Status SetIdentity(const ClientOptions& options);
  static int Verify(X509_STORE_CTX* check, void* self);

  std::shared_ptr<X509_STORE> anchors_;
  bool use_system_roots_ = false;
  std::once_flag bundle_loaded_;
  std::once_flag loose_files_loaded_;
  std::vector<std::shared_ptr<X509>> chain_;  // the client's own certificate first
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace flux::http
