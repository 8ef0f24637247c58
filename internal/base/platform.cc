#include "internal/base/platform.h"

#include <openssl/crypto.h>

#ifdef __GLIBC__
#include <nss.h>
#endif

namespace flux {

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
}

}  // namespace flux
