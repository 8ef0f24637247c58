#include "internal/base/url.h"
#include "internal/base/file_view.h"
#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/http/proxy.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

void CheckRoundTrip(Url url) {
  const std::string shown = url.ToString();
  Require(!HasControlCharacter(shown), "a URL as shown has no control character");
  url.password = Secret();
  Require(ParseUrl(shown) == url, "a URL reads back, without its password");
}

}  // namespace

void Urls(std::string_view input) {
  Require(PercentDecode(PercentEncode(input)) == input, "escaped text reads back");
  if (const Result<Url> url = ParseUrl(input)) CheckRoundTrip(*url);
  if (const Result<Url> url = git::ParseAddress(input)) CheckRoundTrip(*url);
  if (const Result<Url> url = http::ParseProxyUrl(Secret(std::string(input)))) {
    Require(url->port.has_value(), "a proxy has a port");
  }
  for (const char* host : {"git.example.com", "192.0.2.1", "2001:db8::1"}) {
    const Url target{.scheme = "https", .host = host};
    Require(!http::NoProxyCovers(input, target) ||
                http::NoProxyCovers(fmt::format("other.test,{}", input), target),
            "a longer NO_PROXY covers no less");
  }
  if (git::CheckBranchName(input)) {
    Require(CleanPath(input) == input, "a branch's name is a clean path");
  }
}

}  // namespace flux::fuzz
