// Answering a registry's challenge.
#pragma once

#include "internal/base/url.h"
#include "internal/http/client.h"
#include "internal/oci/challenge.h"
#include "internal/oci/registry.h"

namespace flux::oci {

// The Authorization header that answers a challenge from the registry at `origin`. For Bearer it
// asks the token service for the right to pull, anonymously if there is no credential. Makes one
// attempt. Empty if there is nothing to answer with. A realm that Flux would refuse is kFailed, and
// is sent nothing.
Result<Secret> AnswerChallenge(const Context& context, http::Client& client, const Access& access,
                               const Url& origin, const Challenge& challenge);

// The error for a 401 or a 403 from the registry or its token service.
Error LoginRefusal(const Access& access, const http::Response& response);

}  // namespace flux::oci
