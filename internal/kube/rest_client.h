#pragma once

#include <memory>

#include "internal/kube/client.h"
#include "internal/kube/connection.h"
#include "internal/kube/rate_limiter.h"

namespace flux::kube {

// The Client that speaks to a real API server. `http` was made from `connection.transport`.
std::shared_ptr<Client> NewRestClient(const Connection& connection,
                                      std::shared_ptr<http::Client> http,
                                      std::shared_ptr<RateLimiter> limiter);

}  // namespace flux::kube
