#pragma once

#include <memory>

#include "internal/kube/client.h"

namespace flux::kube {

// A client for the part of one operation that only reads. Identical reads share one request to
// `client` and its answer, whether they are made at once or within a few seconds of each other. So
// a read can be started early on another thread, and the code that needs it need not know.
//
// Access reviews count as reads. A list that has a `keep` function is never shared. The first
// write, or StopSharingReads(), ends the sharing for good.
std::shared_ptr<Client> ShareReads(std::shared_ptr<Client> client);

}  // namespace flux::kube
