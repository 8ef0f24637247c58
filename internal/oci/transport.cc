#include "internal/oci/transport.h"

#include <re2/re2.h>

#include "internal/base/os/sockets.h"
#include "internal/base/strings.h"
#include "internal/http/conventions.h"
#include "internal/http/proxy.h"

namespace flux::oci {
namespace {

constexpr int kMaxRedirects = 10;
constexpr std::chrono::seconds kLongestRetryAfter(30);

// A NO_PROXY list is the project's notation for a set of hosts and address ranges.
bool IsIn(std::string_view hosts, const Url& url) { return http::NoProxyCovers(hosts, url); }

bool IsRedirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

Status CheckRedirect(const Url& first, const Url& from, const Url& to) {
  if (from.scheme == "https" && to.scheme != "https") {
    return Fail(ErrorCode::kFailed, "{} redirects from https to {}://{}, which is not safe",
                from.Authority(), to.scheme, to.Authority());
  }
  if (to.host != first.host && IsInternalAddress(to)) {
    return Fail(ErrorCode::kFailed, "{} redirects to the internal address {}, which Flux refuses",
                from.Authority(), to.Authority());
  }
  return {};
}

}  // namespace

bool IsLoopback(const Url& url) { return IsIn("localhost,127.0.0.0/8,::1", url); }

bool IsLoopbackOrRfc1918(const Url& url) {
  return IsLoopback(url) || IsIn("10.0.0.0/8,172.16.0.0/12,192.168.0.0/16", url);
}

bool IsInternalAddress(const Url& url) {
  const std::optional<std::string> bytes = os::ParseIpAddress(url.host);
  if (!bytes) return false;
  if (IsIn("::ffff:0:0/96", url)) {  // an IPv4 address in IPv6's notation
    const auto octet = [&](size_t index) {
      return int{static_cast<uint8_t>((*bytes)[12 + index])};
    };
    return IsInternalAddress(
        {.host = fmt::format("{}.{}.{}.{}", octet(0), octet(1), octet(2), octet(3))});
  }
  return IsLoopbackOrRfc1918(url) ||
         IsIn("0.0.0.0,169.254.0.0/16,224.0.0.0/24,::/128,fc00::/7,fe80::/10,ff02::/16", url);
}

bool SameOrigin(const Url& a, const Url& b) {
  return a.scheme == b.scheme && EqualsIgnoringCase(a.host, b.host) &&
         a.EffectivePort() == b.EffectivePort();
}

Result<Url> ResolveReference(const Url& base, std::string_view reference) {
  const std::string origin = fmt::format("{}://{}", base.scheme, base.Authority());
  std::string prefix;
  if (reference.starts_with("//")) {
    prefix = base.scheme + ":";
  } else if (reference.starts_with('/')) {
    prefix = origin;
  } else if (reference.starts_with('?')) {
    prefix = origin + base.path;
  } else if (!reference.substr(0, reference.find_first_of("/?")).contains(':')) {
    prefix = fmt::format("{}{}/", origin, base.path.substr(0, base.path.rfind('/')));
  }
  Result<Url> url = ParseUrl(prefix.append(reference));
  if (!url || (url->scheme != "http" && url->scheme != "https")) {
    return Fail(ErrorCode::kFailed, "{} refers to something that is not an HTTP URL",
                base.Authority());
  }
  url->user.clear();
  url->password = {};
  return url;
}

Result<Reply> Exchange(const Context& context, http::Client& client, Url url,
                       http::Request request) {
  request.url = url.ToString();
  http::Response response = TRY(client.Send(context, request));
  return FinishExchange(context, client, std::move(url), std::move(request), std::move(response));
}

Result<Reply> FinishExchange(const Context& context, http::Client& client, Url url,
                             http::Request request, http::Response response) {
  const Url first = url;
  for (int redirects = 0;; ++redirects) {
    if (http::IsTransient(response.status)) {
      const std::string said =
          fmt::format("{} answered {}", url.Authority(), DescribeStatus(response));
      const Duration pause = http::RetryAfter(response, kLongestRetryAfter).value_or(Duration());
      TRY(While(said, context.Sleep(pause)));
      return Fail(ErrorCode::kUnavailable, "{}", said);
    }
    const std::string_view location = response.FindHeader("Location");
    if (!IsRedirect(response.status) || location.empty() || !request.body.empty()) {
      return Reply{std::move(response), std::move(url)};
    }
    if (redirects == kMaxRedirects) {
      return Fail(ErrorCode::kFailed, "{} redirects more than {} times", first.Authority(),
                  kMaxRedirects);
    }
    Url next = TRY(ResolveReference(url, location));
    TRY(CheckRedirect(first, url, next));
    if (!SameOrigin(first, next)) request.authorization = {};
    url = std::move(next);
    request.url = url.ToString();
    response = TRY(client.Send(context, request));
  }
}

std::string DescribeStatus(const http::Response& response) {
  static const RE2 kErrorCode(R"re("code"\s*:\s*"([A-Z_]{1,32})")re");
  std::string code;
  RE2::PartialMatch(response.body, kErrorCode, &code);
  return fmt::format("HTTP {}{}{}", response.status, code.empty() ? "" : " ", code);
}

}  // namespace flux::oci
