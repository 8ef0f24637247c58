// The certificate authorities that the machine trusts.
#pragma once

#include <string>
#include <vector>

namespace flux::os {

// A PEM file: SSL_CERT_FILE, or else the system's bundle. Empty if there is neither.
std::string TrustedCertificateBundle();
// A path list of directories in OpenSSL's hashed layout: SSL_CERT_DIR, or else the system's.
std::string TrustedCertificateFolders();
// The directories in which every file counts, whatever its name, as it does for a Go program:
// those of SSL_CERT_DIR, or else the system's. Some may not exist.
std::vector<std::string> LooseCertificateFolders();

}  // namespace flux::os
