#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/secret.h"

namespace flux {

// An absolute URL with a host.
struct Url {
  std::string scheme;  // lower case
  std::string user;    // decoded
  Secret password;     // decoded
  std::string host;    // an IPv6 address has no brackets
  std::optional<int> port;
  std::string path;   // as written: empty, or starting with a slash
  std::string query;  // as written, without the question mark

  // "host", "host:port" or "[::1]:port".
  std::string Authority() const;
  // Without the password, so it is safe to show.
  std::string ToString() const;
  // The port given, or the usual one for http, https and ssh; otherwise 0.
  int EffectivePort() const;

  bool operator==(const Url&) const = default;
};

// Drops a fragment. The error never quotes the input, which may hold a password.
Result<Url> ParseUrl(std::string_view text);

// Escapes all but RFC 3986's unreserved characters and those in `keep`.
std::string PercentEncode(std::string_view text, std::string_view keep = "");
Result<std::string> PercentDecode(std::string_view text);

}  // namespace flux
