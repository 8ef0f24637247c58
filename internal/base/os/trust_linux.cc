#include <unistd.h>

#include <array>

#include "internal/base/environment.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/trust.h"

namespace flux::os {
namespace {

constexpr std::array kSystemBundles = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Fedora, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};

}  // namespace

std::string TrustedCertificateBundle() {
  if (std::string given = GetEnv("SSL_CERT_FILE"); !given.empty()) return given;
  for (const char* path : kSystemBundles) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

std::string TrustedCertificateFolders() {
  const std::string given = GetEnv("SSL_CERT_DIR");
  return given.empty() ? "/etc/ssl/certs" : given;
}

std::vector<std::string> LooseCertificateFolders() {
  const std::string given = GetEnv("SSL_CERT_DIR");
  return SplitPathList(given.empty() ? "/etc/ssl/certs:/etc/pki/tls/certs" : given);
}

CertificateChain FindTrustedChain(const CertificateChain& /*presented*/) { return {}; }

}  // namespace flux::os
