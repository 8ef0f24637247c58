#include "internal/http/proxy.h"

#include <algorithm>
#include <string>

#include "internal/base/environment.h"
#include "internal/base/os/sockets.h"
#include "internal/base/strings.h"

namespace flux::http {
namespace {

bool InRange(std::string_view host, std::string_view network, int64_t bits) {
  const std::string address = os::ParseIpAddress(host).value_or("");
  const std::string base = os::ParseIpAddress(network).value_or("");
  if (address.empty() || address.size() != base.size()) return false;
  if (bits < 0 || bits > std::ssize(base) * 8) return false;
  for (int64_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ base[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool EntryCovers(std::string_view entry, const Url& target) {
  if (entry == "*") return true;
  if (const auto range = Cut(entry, "/")) {
    return InRange(target.host, range->first, ParseInt(range->second).value_or(-1));
  }
  const size_t colon = entry.rfind(':');
  if (colon != std::string_view::npos && (entry.find(':') == colon || entry.contains("]:"))) {
    if (ParseInt(entry.substr(colon + 1)) != target.EffectivePort()) return false;
    entry = entry.substr(0, colon);
  }
  if (ConsumePrefix(entry, "[")) ConsumeSuffix(entry, "]");
  if (const auto address = os::ParseIpAddress(target.host)) {
    return address == os::ParseIpAddress(entry);
  }
  const bool only_subdomains = ConsumePrefix(entry, "*.") || ConsumePrefix(entry, ".");
  const std::string host = ToLower(target.host);
  const std::string domain = ToLower(entry);
  return !domain.empty() && (host.ends_with("." + domain) || (host == domain && !only_subdomains));
}

std::string ProxyVariable(const char* name) {
  const std::string value = GetEnv(name);
  return value.empty() ? GetEnv(ToLower(name).c_str()) : value;
}

}  // namespace

Result<Url> ParseProxyUrl(const Secret& text) {
  const std::string_view given = Trim(text.Reveal());
  Url url = TRY(ParseUrl(fmt::format("{}{}", given.contains("://") ? "" : "http://", given)));
  const bool socks = url.scheme == "socks5" || url.scheme == "socks5h";
  if (!socks && url.scheme != "http" && url.scheme != "https") {
    return Fail(ErrorCode::kInvalid, "a proxy's scheme must be http, https or socks5, not {}",
                url.scheme);
  }
  url.port = url.port.value_or(socks ? 1080 : url.EffectivePort());
  return url;
}

std::string ProxyAddressForCurl(const Url& proxy) {
  // With socks5h the proxy resolves the name, which may mean nothing on this side of it.
  const std::string scheme = proxy.scheme == "socks5" ? "socks5h" : proxy.scheme;
  return fmt::format("{}://{}", scheme, proxy.Authority());
}

Result<std::optional<Url>> ChooseProxy(const Secret& configured, const Url& target) {
  if (!configured.empty()) return TRY(While("the proxy URL", ParseProxyUrl(configured)));
  const char* name = "ALL_PROXY";
  if (target.scheme == "https") name = "HTTPS_PROXY";
  if (target.scheme == "http") name = "HTTP_PROXY";
  const Secret value(ProxyVariable(name));
  if (value.empty() || NoProxyCovers("localhost,127.0.0.0/8,::1", target) ||
      NoProxyCovers(ProxyVariable("NO_PROXY"), target)) {
    return std::nullopt;
  }
  return TRY(While(name, ParseProxyUrl(value)));
}

bool NoProxyCovers(std::string_view list, const Url& target) {
  return std::ranges::any_of(
      Split(list, ','), [&](std::string_view entry) { return EntryCovers(Trim(entry), target); });
}

}  // namespace flux::http
