#include <sys/resource.h>

#include <algorithm>
#include <climits>

#include "internal/base/os/process.h"

namespace flux::os {

void PrepareProcess() {
  // The default of 256 open files is too few for a fleet, with a connection to each cluster.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(OPEN_MAX, files.rlim_max));
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace flux::os
