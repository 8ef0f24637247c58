// Which proxy, if any, leads to a server.
#pragma once

#include <optional>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/secret.h"
#include "internal/base/url.h"

namespace flux::http {

// The scheme is http (the default), https, socks5 or socks5h. The result always has a port.
Result<Url> ParseProxyUrl(const Secret& text);

// The proxy as libcurl takes it, without its login.
std::string ProxyAddressForCurl(const Url& proxy);

// `configured`, if it is set. Otherwise the variable for the target's scheme, as Go programs read
// it: HTTPS_PROXY, HTTP_PROXY, or for other schemes ALL_PROXY, in upper or else lower case. The
// variables never apply to a loopback address, nor to one that NO_PROXY lists.
Result<std::optional<Url>> ChooseProxy(const Secret& configured, const Url& target);

// Whether a NO_PROXY list covers `target`. An entry is `*`, an IP address, a CIDR range, a domain
// with its subdomains, or after a leading dot the subdomains alone. An address or a domain may have
// a port.
bool NoProxyCovers(std::string_view list, const Url& target);

}  // namespace flux::http
