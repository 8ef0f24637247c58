#pragma once

#include "internal/bootstrap/preflight.h"

namespace flux::bootstrap {

// The last step of an apply, once Flux has synced: deletes or releases what the configuration has
// dropped, and takes away the notes that only an unfinished apply needs.
Status RemoveWhatIsLeft(const Task& task, const Request& request, const CheckedChange& change);

}  // namespace flux::bootstrap
