#pragma once

#include <string>

#include "internal/base/result.h"
#include "internal/base/secret.h"

namespace flux::crypto {

struct ServerCertificate {
  std::string der;
  std::string pem;
  Secret key_pem;
};

// A new P-256 key and a self-signed certificate for the DNS name `host`, for a client that is
// handed the certificate and trusts that alone.
Result<ServerCertificate> NewServerCertificate(const std::string& host);

}  // namespace flux::crypto
