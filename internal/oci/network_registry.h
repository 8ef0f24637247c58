#pragma once

#include <memory>

#include "internal/http/client.h"
#include "internal/oci/layer_cache.h"
#include "internal/oci/registry.h"

namespace flux::oci {

// A Registry that speaks the OCI distribution protocol. `client` must already have the TLS and
// proxy settings of `access`.
std::shared_ptr<Registry> NewNetworkRegistry(Access access, std::shared_ptr<http::Client> client,
                                             std::shared_ptr<LayerCache> layers);

}  // namespace flux::oci
