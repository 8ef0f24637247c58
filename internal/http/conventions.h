// The parts of HTTP that every user of the client would otherwise spell out for itself.
#pragma once

#include <optional>
#include <string_view>

#include "internal/http/client.h"

namespace flux::http {

// Values for Request::authorization.
Secret BasicAuthorization(std::string_view user, const Secret& password);
// Leaves out the BOM and the white space that come with a token read from a file. Empty if that is
// all there is.
Secret BearerAuthorization(std::string_view token);

// Whether the same request may get another status later.
bool IsTransient(int status);

// Whether the server is limiting the rate or is briefly closed, and expects the request again. Some
// hosts say so with a 403.
bool AsksToWait(const Response& response);

// The pause that a Retry-After header asks for in seconds, up to `longest`.
std::optional<Duration> RetryAfter(const Response& response, std::chrono::seconds longest);

}  // namespace flux::http
