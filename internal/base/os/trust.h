// The certificate authorities that the machine trusts.
#pragma once

#include <string>

namespace flux::os {

// A PEM file: SSL_CERT_FILE, or else the system's bundle. Empty if there is neither.
std::string TrustedCertificateBundle();
// A path list of directories in OpenSSL's hashed layout: SSL_CERT_DIR, or else the system's.
std::string TrustedCertificateFolders();

}  // namespace flux::os
