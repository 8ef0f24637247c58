// Git's smart HTTP: see gitprotocol-http(5).

#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"
#include "internal/git/github_app.h"
#include "internal/git/transport.h"
#include "internal/http/client.h"
#include "internal/http/conventions.h"

namespace flux::git {
namespace {

constexpr std::chrono::seconds kLongestRetryAfter(30);
// Of a reply that is not a success. The rest are streamed.
constexpr size_t kMaxRefusalBytes = size_t{4} << 20;

std::string OriginOf(const Url& url) {
  return fmt::format("{}://{}:{}", url.scheme, ToLower(url.host), url.EffectivePort());
}

struct Credentials {
  std::string description;  // for messages; empty if there are none
  Secret authorization;
  std::optional<InstallationTokens> app;
};

Result<Credentials> ChooseCredentials(const Access& access) {
  const HttpAccess& http = access.http;
  if (!http.password.empty() + !http.bearer_token.empty() + http.github_app.has_value() > 1) {
    return Fail(ErrorCode::kInvalid,
                "give only one of a password, a bearer token and a GitHub App");
  }
  if (http.github_app) {
    InstallationTokens app = TRY(InstallationTokens::Create(*http.github_app));
    return Credentials{.description = "the GitHub App's token", .app = std::move(app)};
  }
  if (!http.bearer_token.empty()) {
    Secret bearer = http::BearerAuthorization(http.bearer_token.Reveal());
    if (HasControlCharacter(bearer.Reveal())) {
      return Fail(ErrorCode::kInvalid, "the bearer token has a line break or a control character");
    }
    return Credentials{"the bearer token", std::move(bearer)};
  }
  const std::string& user = http.username.empty() ? access.url.user : http.username;
  const Secret& password = http.password.empty() ? access.url.password : http.password;
  if (user.empty() && password.empty()) return Credentials{};
  // Some hosts take a token as the user name, so that is not shown either.
  return Credentials{password.Reveal().ends_with('\n')
                         ? "the user name and password (which ends in a line break)"
                         : "the user name and password",
                     http::BasicAuthorization(user, password)};
}

class HttpTransport final : public Transport {
 public:
  HttpTransport(std::shared_ptr<http::Client> client, Credentials credentials, const Url& url)
      : client_(std::move(client)), credentials_(std::move(credentials)), given_(url) {
    if (given_.path.ends_with('/')) given_.path.pop_back();
    location_ = given_;
  }

  Result<std::unique_ptr<Conversation>> Begin(const Context& context, std::string_view service,
                                              const PacketHandler& greeting) override {
    std::string server_error;
    TRY(Send(context, service,
             {.url = fmt::format("{}/info/refs?service={}", Base(), service),
              .headers = {{"Cache-Control", "no-cache"}},
              .follow_redirects = true},
             greeting, server_error));
    return std::make_unique<Posts>(*this, service);
  }

  // Only the greeting can follow a redirect.
  std::unique_ptr<Conversation> SkipGreeting() override {
    return location_ == given_ ? std::make_unique<Posts>(*this, kUploadPack) : nullptr;
  }

  Result<std::string> KnownHosts(const Context&, OutdatedPins) override { return ""; }

 private:
  class Posts final : public Conversation {
   public:
    Posts(HttpTransport& transport, std::string_view service)
        : transport_(transport), service_(service) {}

    Status Exchange(const Context& context, std::string_view request,
                    const PacketHandler& reply) override {
      return transport_.Send(
          context, service_,
          {.method = "POST",
           .url = fmt::format("{}/{}", transport_.Base(), service_),
           .headers = {{"Content-Type", fmt::format("application/x-{}-request", service_)},
                       {"Accept", fmt::format("application/x-{}-result", service_)}},
           .body = request},
          reply, server_error_);
    }

    bool stateless() const override { return true; }

   private:
    HttpTransport& transport_;
    std::string service_;
  };

  std::string Base() const {
    return fmt::format("{}://{}{}", location_.scheme, location_.Authority(), location_.path);
  }

  bool LeftOrigin() const { return OriginOf(location_) != OriginOf(given_); }

  // Credentials go with the first request, which saves waiting for a 401.
  Result<http::Response> SendAuthorized(const Context& context, http::Request& request) {
    if (outage_ == Outage::kBusy) outage_ = Outage::kFaltering;
    bool sent = false;
    const auto send = [&](Secret authorization) -> Result<http::Response> {
      sent = true;
      request.authorization = std::move(authorization);
      http::Response response = TRY(client_->Send(context, request));
      outage_ = http::AsksToWait(response) ? Outage::kBusy : Outage::kFaltering;
      return response;
    };
    if (LeftOrigin()) return send(Secret());
    if (!credentials_.app) return send(credentials_.authorization);
    auto response = credentials_.app->Use(context, *client_, [&](const Secret& token) {
      return send(http::BasicAuthorization("x-access-token", token));
    });
    if (!sent) outage_ = credentials_.app->outage();
    return response;
  }

  // Sets `server_error` as Conversation::server_error() describes.
  Status Send(const Context& context, std::string_view service, http::Request request,
              const PacketHandler& reply, std::string& server_error) {
    // Some hosts serve the protocol only to a client whose name starts this way.
    request.headers.push_back({"User-Agent", "git/2.0 (terraform-provider-flux)"});
    if (service == kUploadPack) request.headers.push_back({"Git-Protocol", "version=2"});
    PacketReader reader(reply);
    request.on_body = [&](std::string_view bytes) {
      outage_ = Outage::kFaltering;
      Status fed = reader.Feed(bytes);
      server_error = reader.server_error();
      return fed;
    };
    request.max_body_bytes = kMaxRefusalBytes;
    const http::Response response = TRY(SendAuthorized(context, request));
    if (request.follow_redirects && response.url != request.url) TRY(MoveTo(response.url));
    if (response.status / 100 != 2) {
      if (!response.FindHeader("Content-Type").contains("html")) {
        server_error = ServerWords(response.body);
      }
      return Refusal(context, response, server_error);
    }
    if (!reader.done()) return Fail(ErrorCode::kUnavailable, "the server's reply was cut short");
    return {};
  }

  // As in Git, a redirect of the first request moves the whole repository.
  Status MoveTo(std::string_view redirected) {
    Url url = TRY(ParseUrl(redirected));
    std::string_view path = url.path;
    if (!ConsumeSuffix(path, "/info/refs")) {
      return Fail(ErrorCode::kFailed,
                  "the server redirects to a page at {} that is not a repository, and may be for "
                  "signing in. Check the address and the credentials",
                  url.Authority());
    }
    url.path.resize(path.size());
    location_ = std::move(url);
    return {};
  }

  Status Refusal(const Context& context, const http::Response& response,
                 const std::string& server_error) const {
    const int status = response.status;
    std::string said = fmt::format("HTTP {}", status);
    if (!server_error.empty()) said += ": " + server_error;
    if (http::IsTransient(status) || http::AsksToWait(response)) {
      const Duration pause = http::RetryAfter(response, kLongestRetryAfter).value_or(Duration());
      TRY(While("the server answered " + said, context.Sleep(pause)));
      return Fail(ErrorCode::kUnavailable, "the server answered {}", said);
    }
    if (status == 401 && LeftOrigin()) {
      return Fail(ErrorCode::kUnauthenticated,
                  "the server redirects to {}, which asks for credentials ({}). They are sent "
                  "only to the address given, so use the new one if you trust it",
                  Base(), said);
    }
    if (status == 401 && credentials_.description.empty()) {
      return Fail(ErrorCode::kUnauthenticated,
                  "the server asks for credentials, and none were given ({})", said);
    }
    if (status == 401) {
      return Fail(ErrorCode::kUnauthenticated, "the server did not accept {} ({})",
                  credentials_.description, said);
    }
    if (status == 403) return Fail(ErrorCode::kForbidden, "the server refused access ({})", said);
    if (status == 404) {
      return Fail(ErrorCode::kFailed,
                  "there is no such repository, or these credentials cannot see it ({})", said);
    }
    return Fail(ErrorCode::kFailed, "the server answered {}", said);
  }

  std::shared_ptr<http::Client> client_;
  Credentials credentials_;
  Url given_;
  Url location_;  // after redirects
};

}  // namespace

Result<std::unique_ptr<Transport>> NewHttpTransport(const Access& access) {
  Credentials credentials = TRY(ChooseCredentials(access));
  auto client =
      TRY(http::NewClient({.ca_pem = crypto::CleanKeyText(access.http.certificate_authority),
                           .proxy_url = access.proxy_url}));
  return std::make_unique<HttpTransport>(std::move(client), std::move(credentials), access.url);
}

}  // namespace flux::git
