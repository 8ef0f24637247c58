// For the .cc files that call libgit2.
#pragma once

#include "internal/base/result.h"

namespace flux::git {

// Call before any function of libgit2's. It reads no configuration of the user's.
void InitialiseLibgit2();

// The library's last error, if `result` is negative.
Status Libgit2Status(int result);

}  // namespace flux::git
