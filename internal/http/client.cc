#include "internal/http/client.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cctype>
#include <mutex>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/http/connections.h"
#include "internal/http/proxy.h"
#include "internal/http/transfer.h"

namespace flux::http {
namespace {

constexpr int kMaxRedirects = 10;

bool IsToken(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("!#$%&'*+-.^_`|~").contains(char(c));
  });
}

Status CheckHead(const Request& request) {
  if (!IsToken(request.method)) {
    return Fail(ErrorCode::kInvalid, "{} is not an HTTP method", Quote(request.method));
  }
  if (HasControlCharacter(request.authorization.Reveal())) {
    return Fail(ErrorCode::kInvalid,
                "the credential contains a line break or another control character");
  }
  for (const auto& [name, value] : request.headers) {
    if (!IsToken(name)) return Fail(ErrorCode::kInvalid, "{} is not a header name", Quote(name));
    if (HasControlCharacter(value)) {
      return Fail(ErrorCode::kInvalid,
                  "the {} header contains a line break or another control character", name);
    }
  }
  return {};
}

Result<Url> ParseHttpUrl(std::string_view text) {
  Url url = TRY(ParseUrl(text));
  if (url.scheme != "http" && url.scheme != "https") {
    return Fail(ErrorCode::kInvalid, "the URL's scheme must be http or https, not {}", url.scheme);
  }
  url.user.clear();
  url.password = {};
  return url;
}

bool SameOrigin(const Url& a, const Url& b) {
  return a.scheme == b.scheme && EqualsIgnoringCase(a.host, b.host) &&
         a.EffectivePort() == b.EffectivePort();
}

bool IsRedirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

// Turns a request and its route into those that follow a redirect.
Status Redirect(int status, std::string_view target, Request& request, Route& route) {
  const std::string from = route.url.Authority();
  Url next = TRY(While(fmt::format("following a redirect from {}", from), ParseHttpUrl(target)));
  if (route.url.scheme == "https" && next.scheme != "https") {
    return Fail(ErrorCode::kFailed, "{} redirects from https to http://{}, which is not safe", from,
                next.Authority());
  }
  if (!route.server_name.empty() && next.host == route.server_name) next.host = route.url.host;
  if (!SameOrigin(route.url, next)) {
    request.authorization = {};
    route.server_name.clear();
  }
  if (status <= 303 && request.method != "HEAD") request.method = "GET";
  route.url = std::move(next);
  return {};
}

class CurlClient final : public Client {
 public:
  CurlClient(ClientOptions options, std::unique_ptr<TlsConfig> tls)
      : options_(std::move(options)), tls_(std::move(tls)) {}

  Result<Response> Send(const Context& context, const Request& request) override {
    TRY(CheckHead(request));
    std::shared_ptr<Connections> connections = TakeConnections();
    Result<Response> response = Follow(context, *connections, request);
    const std::scoped_lock lock(mutex_);
    if (!options_.multiplex) {
      available_.push_back(std::move(connections));
    } else if (FailedWith(response, ErrorCode::kUnavailable)) {
      // A connection that has gone silent still looks open, and would stall every retry too.
      std::erase(available_, connections);
    }
    return response;
  }

 private:
  // Without multiplexing, each concurrent request borrows a set of its own. The set returned last
  // is the likeliest to be still open.
  std::shared_ptr<Connections> TakeConnections() {
    const std::scoped_lock lock(mutex_);
    if (available_.empty()) available_.push_back(std::make_shared<Connections>());
    std::shared_ptr<Connections> connections = available_.back();
    if (!options_.multiplex) available_.pop_back();
    return connections;
  }

  Result<Response> Follow(const Context& context, Connections& connections, Request request) {
    Route route;
    route.url = TRY(ParseHttpUrl(request.url));
    if (route.url.scheme == "https") route.server_name = options_.server_name;
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
      route.proxy = TRY(ChooseProxy(options_.proxy_url, route.url));
      Transfer transfer(options_, *tls_, route, request);
      Response response = TRY(transfer.Run(context, connections));
      // The query is left out, since that of a signed download is a credential.
      Log(LogLevel::kTrace, "{} {}://{}{}: {}", request.method, route.url.scheme,
          route.url.Authority(), route.url.path, response.status);
      const std::string target = transfer.RedirectTarget();
      if (!request.follow_redirects || !IsRedirect(response.status) || target.empty()) {
        return response;
      }
      TRY(Redirect(response.status, target, request, route));
    }
    return Fail(ErrorCode::kFailed, "{} redirects more than {} times", route.url.Authority(),
                kMaxRedirects);
  }

  const ClientOptions options_;
  const std::unique_ptr<TlsConfig> tls_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Connections>> available_;
};

}  // namespace

std::string_view Response::FindHeader(std::string_view name) const {
  for (const Header& header : headers) {
    if (EqualsIgnoringCase(header.name, name)) return header.value;
  }
  return "";
}

Result<std::shared_ptr<Client>> NewClient(ClientOptions options) {
  // The machine's openssl.cnf may ask for modules that a static program cannot load.
  static const bool ready = OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1 &&
                            curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  if (!ready) return Fail(ErrorCode::kFailed, "cannot initialise OpenSSL and libcurl");
  if (!options.proxy_url.empty()) TRY(While("the proxy URL", ParseProxyUrl(options.proxy_url)));
  if (const std::string& name = options.server_name; !name.empty()) {
    const Result<Url> url = ParseUrl(Url{.scheme = "https", .host = name}.ToString());
    if (!url || url->host != name) {
      return Fail(ErrorCode::kInvalid, "the TLS server name {} is not a host name", Quote(name));
    }
  }
  std::unique_ptr<TlsConfig> tls = TRY(TlsConfig::New(options));
  return std::make_shared<CurlClient>(std::move(options), std::move(tls));
}

}  // namespace flux::http
