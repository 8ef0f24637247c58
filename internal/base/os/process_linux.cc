#include "internal/base/os/process.h"

#ifdef __GLIBC__
#include <nss.h>
#endif

namespace flux::os {

void PrepareProcess() {
#ifdef __GLIBC__
  // Any other service in nsswitch.conf is a shared library, which a static program cannot safely
  // load.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("services", "files");
#endif
}

}  // namespace flux::os
