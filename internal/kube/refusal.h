// From an API server's refusal to an Error.
#pragma once

#include <string>
#include <string_view>

#include "internal/http/client.h"
#include "internal/kube/object.h"
#include "internal/kube/rejection.h"

namespace flux::kube {

// For a reply whose status is not 2xx. The codes are those that Client documents; an expired list
// (410) is kConflict.
Error DescribeRefusal(const http::Response& response);

// The reasons in the same reply that its code does not give.
Rejection RejectionIn(const http::Response& response);

// Whether a reply says that nothing is served at the path, rather than that an object is missing.
bool IsUnservedPath(const http::Response& response);

// `message` without what a server may echo of a Secret: the values in `sent`, which is the Secret
// or a patch to it, and anything that the server quotes as an invalid value.
std::string WithoutSecretValues(std::string message, const Node& sent);

}  // namespace flux::kube
