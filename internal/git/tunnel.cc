#include "internal/git/tunnel.h"

#include <curl/curl.h>

#include <array>
#include <cerrno>

#include "internal/base/c_handle.h"
#include "internal/base/strings.h"
#include "internal/http/proxy.h"
#include "internal/http/tls.h"

namespace flux::git {
namespace {

constexpr int kPollMilliseconds = 100;
constexpr long kConnectTimeoutSeconds = 15;

void SetProxy(CURL* easy, const Url& proxy) {
  curl_easy_setopt(easy, CURLOPT_PROXY, http::ProxyAddressForCurl(proxy).c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
  if (!proxy.user.empty()) {
    curl_easy_setopt(easy, CURLOPT_PROXYUSERNAME, proxy.user.c_str());
    curl_easy_setopt(easy, CURLOPT_PROXYPASSWORD, proxy.password.Reveal().c_str());
  }
}

// Whether a proxy has refused us, or is not trusted: trying again would not help.
bool ProxyRefused(CURL* easy, CURLcode code) {
  long status = 0;
  long socks_error = 0;
  curl_easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &status);
  curl_easy_getinfo(easy, CURLINFO_PROXY_ERROR, &socks_error);
  return status / 100 == 4 || socks_error == CURLPX_USER_REJECTED ||
         socks_error == CURLPX_NO_AUTH || code == CURLE_PEER_FAILED_VERIFICATION;
}

std::ptrdiff_t CountOrErrno(CURLcode code, size_t count) {
  if (code == CURLE_OK) return static_cast<std::ptrdiff_t>(count);
  return code == CURLE_AGAIN ? -EAGAIN : -ECONNRESET;
}

}  // namespace

// The connection lives for as long as `easy` stays in `multi`.
struct Tunnel::State {
  std::array<char, CURL_ERROR_SIZE> detail{};
  std::unique_ptr<http::TlsConfig> proxy_tls;
  CHandle<CURLM, curl_multi_cleanup> multi{curl_multi_init()};
  CHandle<CURL, curl_easy_cleanup> easy{curl_easy_init()};
  curl_socket_t socket = CURL_SOCKET_BAD;
};

Tunnel::Tunnel() {
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  state_ = std::make_unique<State>();
}

Tunnel::Tunnel(Tunnel&&) noexcept = default;
Tunnel::~Tunnel() = default;

Result<Tunnel> Tunnel::Open(const Context& context, const Url& target, const Secret& proxy_url) {
  const std::optional<Url> proxy = TRY(http::ChooseProxy(proxy_url, target));
  // The scheme only satisfies libcurl: nothing of HTTP is spoken to the target.
  const Url address{.scheme = "http", .host = target.host, .port = target.EffectivePort()};
  const std::string failure = fmt::format("cannot reach {}{}", address.Authority(),
                                          proxy ? " through the proxy " + proxy->Authority() : "");
  Tunnel tunnel;
  State& state = *tunnel.state_;
  CURL* easy = state.easy.get();
  curl_easy_setopt(easy, CURLOPT_URL, address.ToString().c_str());
  curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, state.detail.data());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);  // do not wait for an abandoned name lookup
  curl_easy_setopt(easy, CURLOPT_NOPROXY, "");     // nor read the proxy variables
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  if (proxy) {
    SetProxy(easy, *proxy);
    state.proxy_tls = TRY(http::TlsConfig::New({}));
    state.proxy_tls->Attach(easy);
  }

  curl_multi_add_handle(state.multi.get(), easy);
  const CURLMsg* done = nullptr;
  while (done == nullptr) {
    TRY(While(failure, context.Check()));
    int count = 0;
    curl_multi_perform(state.multi.get(), &count);
    done = curl_multi_info_read(state.multi.get(), &count);
    if (done == nullptr) curl_multi_poll(state.multi.get(), nullptr, 0, kPollMilliseconds, nullptr);
  }
  if (const CURLcode code = done->data.result; code != CURLE_OK) {
    return Fail(
        ProxyRefused(easy, code) ? ErrorCode::kProxyRefused : ErrorCode::kUnavailable, "{}: {}",
        failure,
        Trim(state.detail.front() != '\0' ? state.detail.data() : curl_easy_strerror(code)));
  }
  curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &state.socket);
  return tunnel;
}

std::ptrdiff_t Tunnel::Send(const void* data, size_t size) {
  size_t count = 0;
  const CURLcode code = curl_easy_send(state_->easy.get(), data, size, &count);
  return CountOrErrno(code, count);
}

std::ptrdiff_t Tunnel::Receive(void* data, size_t size) {
  size_t count = 0;
  const CURLcode code = curl_easy_recv(state_->easy.get(), data, size, &count);
  return CountOrErrno(code, count);
}

void Tunnel::Wait(os::Direction direction) const {
  os::WaitForSocket(socket(), direction, std::chrono::milliseconds(kPollMilliseconds));
}

os::SocketHandle Tunnel::socket() const { return state_->socket; }

}  // namespace flux::git
