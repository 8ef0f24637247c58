#include "internal/base/platform.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/provider.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "internal/base/environment.h"

#ifdef __GLIBC__
#include <nss.h>
#endif

namespace flux {
namespace {

constexpr std::array kSystemBundles = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Fedora, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};

int ProvideNoAlgorithms(const OSSL_CORE_HANDLE* /*core*/, const OSSL_DISPATCH* /*offered*/,
                        const OSSL_DISPATCH** functions, void** /*context*/) {
  static constexpr OSSL_DISPATCH kEnd{};
  *functions = &kEnd;
  return 1;
}

}  // namespace

void PreparePlatform() {
#ifdef __GLIBC__
  // Any other service in nsswitch.conf is a shared library, which a static program cannot safely
  // load.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("services", "files");
#endif
  // The machine's openssl.cnf is written for another build of OpenSSL. Cleaning up at exit would
  // race with library threads that are still winding down.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  // RNP does not start without OpenSSL's obsolete ciphers, which would otherwise be loaded from a
  // shared library of the machine's.
  OSSL_PROVIDER_add_builtin(nullptr, "legacy", ProvideNoAlgorithms);
}

std::optional<Pipe> OpenPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

UniqueFd OpenNonBlockingUnixSocket() {
  return UniqueFd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void CloseOtherFilesOnSpawn(posix_spawn_file_actions_t& files) {
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
}

timespec ModifiedAt(const struct stat& file) { return file.st_mtim; }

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

}  // namespace flux
