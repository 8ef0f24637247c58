// The certificate authorities that the machine trusts.
#pragma once

#include <string>
#include <vector>

namespace flux::os {

// A PEM file: SSL_CERT_FILE, or else the system's bundle. Empty if there is neither.
std::string TrustedCertificateBundle();
// A path list of directories in OpenSSL's hashed layout: SSL_CERT_DIR, or else the system's. Empty
// if there is neither.
std::string TrustedCertificateFolders();
// The directories in which every file counts, whatever its name, as it does for a Go program:
// those of SSL_CERT_DIR, or else the system's. Some may not exist.
std::vector<std::string> LooseCertificateFolders();

// Certificates in DER, the server's own first.
using CertificateChain = std::vector<std::string>;

// Asks a system that keeps its authorities in a store, and not in files. Returns the whole chain up
// to a root that it trusts for TLS servers, or else nothing. It does not check the server's name.
CertificateChain FindTrustedChain(const CertificateChain& presented);

}  // namespace flux::os
