#include "internal/http/client.h"
#include "internal/http/proxy.h"
#include "tests/support/scratch.h"

namespace flux::http {
namespace {

using test::Fails;
using test::Must;
using test::ScopedVariable;

TEST(NoProxy, CoversWhatGoCovers) {
  struct Case {
    const char* list;
    const char* url;
    bool covered;
  };
  for (const auto& [list, url, covered] : std::vector<Case>{
           {"", "https://git.test", false},
           {"*", "https://git.test", true},
           {"a.test, GIT.test ,", "https://git.test", true},
           {"git.test", "https://eu.git.test", true},
           {"git.test", "https://notgit.test", false},
           {".git.test", "https://git.test", false},
           {"*.git.test", "https://eu.git.test", true},
           {"git.test:443", "https://git.test", true},
           {"git.test:443", "ssh://git.test", false},
           {"192.0.2.128/25", "https://192.0.2.200", true},
           {"192.0.2.128/25", "https://192.0.2.100", false},
           {"192.0.2.0/99", "https://192.0.2.0", false},
           {"2.1", "https://192.0.2.1", false},
           {"2001:db8::/32", "https://[2001:db8::1]", true},
           {"2001:db8:0::1", "https://[2001:db8::1]", true},
           {"[2001:db8::1]:6443", "https://[2001:db8::1]:6443", true},
       }) {
    EXPECT_EQ(NoProxyCovers(list, Must(ParseUrl(url))), covered) << list << " for " << url;
  }
}

TEST(ChooseProxy, TakesTheSettingAndOtherwiseTheSchemesVariable) {
  const ScopedVariable https("HTTPS_PROXY", "secure.test:3128");
  const ScopedVariable unset("HTTP_PROXY", "");
  const ScopedVariable http("http_proxy", "http://plain.test");
  const ScopedVariable all("ALL_PROXY", "socks5://socks.test");
  const ScopedVariable none("NO_PROXY", "inside.test");
  const auto chosen = [](const char* url, const char* setting = "") {
    const auto proxy = Must(ChooseProxy(Secret(setting), Must(ParseUrl(url))));
    return proxy ? proxy->ToString() : "direct";
  };
  EXPECT_EQ(chosen("https://git.test"), "http://secure.test:3128");
  EXPECT_EQ(chosen("http://git.test"), "http://plain.test:80");
  EXPECT_EQ(chosen("ssh://git.test"), "socks5://socks.test:1080");
  EXPECT_EQ(chosen("https://git.inside.test"), "direct");
  EXPECT_EQ(chosen("https://127.0.0.1:6443"), "direct");
  EXPECT_EQ(chosen("https://git.inside.test", "https://set.test"), "https://set.test:443");
}

TEST(NewClient, RefusesOptionsThatItCannotRead) {
  const auto refuses = [](const ClientOptions& options, std::string_view words) {
    return Fails(NewClient(options), ErrorCode::kInvalid, words);
  };
  EXPECT_TRUE(refuses({.ca_pem = "LS0tLS1CRUdJTg=="}, "not its path or its base64"));
  EXPECT_TRUE(refuses({.ca_pem = "-----BEGIN CERTIFICATE-----\nAAAA\n"}, "damaged"));
  EXPECT_TRUE(refuses({.server_name = "a.test/b"}, "not a host name"));
  EXPECT_TRUE(refuses({.client_key_pem = Secret("key")}, "together"));
  EXPECT_TRUE(refuses({.proxy_url = Secret("ftp://proxy.test")}, "http, https or socks5"));
}

}  // namespace
}  // namespace flux::http
