// Where requests for a registry may go, and how they get there. A registry's replies name other
// servers, in redirects and token realms, and these rules limit where that can lead.
#pragma once

#include <string_view>

#include "internal/base/url.h"
#include "internal/http/client.h"

namespace flux::oci {

bool IsLoopback(const Url& url);
// Whether Flux tries plain HTTP at this host even without `insecure`.
bool IsLoopbackOrRfc1918(const Url& url);
// Whether the host is written as a loopback, private, link-local or unspecified IP address.
bool IsInternalAddress(const Url& url);
bool SameOrigin(const Url& a, const Url& b);

// The URL that a Location or Link header names, relative to `base`, without any credentials in it.
Result<Url> ResolveReference(const Url& base, std::string_view reference);

struct Reply {
  http::Response response;
  Url url;  // after redirects
};

// Sends `request` to `url`, and follows redirects unless it has a body. Its authorization goes only
// to the origin of `url`. A redirect from HTTPS to HTTP, or to another host's internal address, is
// kFailed. A status that may clear is kUnavailable, after any pause that the server asks for.
Result<Reply> Exchange(const Context& context, http::Client& client, Url url,
                       http::Request request);
// The same, for a request that has been sent to `url` and has had its first response.
Result<Reply> FinishExchange(const Context& context, http::Client& client, Url url,
                             http::Request request, http::Response response);

// "HTTP 404 MANIFEST_UNKNOWN". It leaves out the server's own words, which may repeat a credential.
std::string DescribeStatus(const http::Response& response);

}  // namespace flux::oci
