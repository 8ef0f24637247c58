#include "internal/base/os/process.h"

#ifdef __GLIBC__
#include <malloc.h>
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
  // By default there are eight heaps for each core. Work moves from thread to thread, so in a long
  // run each heap would grow to hold the largest operation.
  mallopt(M_ARENA_MAX, 4);
#endif
}

}  // namespace flux::os
