#include "internal/http/transfer.h"

#include <algorithm>
#include <exception>

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/http/proxy.h"

namespace flux::http {
namespace {

long Milliseconds(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

template <typename List>
void Append(List& list, const std::string& entry) {
  list.reset(curl_slist_append(list.release(), entry.c_str()));
}

// When a kept connection dies with no reply, libcurl sends the request again on a new one, though
// the server may have acted on it.
int RefuseSecondAttempt(void* attempts, char*, char*, int, int) {
  return ++*static_cast<int*>(attempts) == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

bool MayClear(CURLcode code, std::string_view detail) {
  // OpenSSL's own complaints, such as an alert or a server that speaks plain HTTP, will recur.
  if (detail.contains("SSL routines") && !detail.contains("unexpected eof")) return false;
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PROXY:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return true;
    default:
      return false;
  }
}

}  // namespace

template <typename Value>
void Transfer::Set(CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK) {
    status_ = Fail(ErrorCode::kFailed, "libcurl refuses option {}: {}", static_cast<int>(option),
                   curl_easy_strerror(code));
  }
}

template <typename Value>
Value Transfer::Info(CURLINFO info) const {
  Value value{};
  curl_easy_getinfo(easy_.get(), info, &value);
  return value;
}

template <Status (Transfer::*Handler)(std::string_view)>
size_t Transfer::Receive(char* data, size_t, size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  try {
    if (transfer.status_) transfer.status_ = (transfer.*Handler)({data, size});
  } catch (const std::exception& exception) {
    transfer.status_ = Fail(ErrorCode::kFailed, "internal error: {}", exception.what());
  }
  return transfer.status_ ? size : CURL_WRITEFUNC_ERROR;
}

Result<Response> Transfer::Run(const Context& context, Connections& connections) {
  Set(CURLOPT_ERRORBUFFER, detail_.data());
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_QUICK_EXIT, 1L);  // on cancellation, leave a name lookup behind rather than wait
  SetRoute();
  SetTls();
  SetMessage();
  TRY(status_);

  TRY(CheckContext(context));
  const Result<CURLcode> outcome =
      connections.Run(easy_.get(), context.stop_token(), [&] { return Supervise(context); });
  TRY(status_);
  if (const CURLcode code = TRY(outcome); code != CURLE_OK) return std::unexpected(Explain(code));
  response_.status = static_cast<int>(Info<long>(CURLINFO_RESPONSE_CODE));
  response_.url = route_.url.ToString();
  return std::move(response_);
}

std::string Transfer::RedirectTarget() const {
  const char* target = Info<char*>(CURLINFO_REDIRECT_URL);
  return target == nullptr ? "" : target;
}

void Transfer::SetRoute() {
  Url url = route_.url;
  if (!route_.server_name.empty()) {
    // libcurl takes the TLS name from the URL, so the real address has to go elsewhere.
    Append(headers_, "Host: " + url.Authority());
    url.port = url.EffectivePort();
    Append(connect_to_, "::" + url.Authority());
    Set(CURLOPT_CONNECT_TO, connect_to_.get());
    url.host = route_.server_name;
  }
  Set(CURLOPT_URL, url.ToString().c_str());
  Set(CURLOPT_CONNECTTIMEOUT_MS, Milliseconds(options_.connect_timeout));
  Set(CURLOPT_TCP_KEEPALIVE, 1L);
  // Wait for a handshake that is under way, to learn whether its connection can be shared.
  if (options_.multiplex) Set(CURLOPT_PIPEWAIT, 1L);

  // Empty values keep libcurl from reading the proxy variables in its own way.
  Set(CURLOPT_NOPROXY, "");
  Set(CURLOPT_PROXY, "");
  if (const std::optional<Url>& proxy = route_.proxy) {
    Set(CURLOPT_PROXY, ProxyAddressForCurl(*proxy).c_str());
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (!proxy->user.empty()) {
      Set(CURLOPT_PROXYUSERNAME, proxy->user.c_str());
      Set(CURLOPT_PROXYPASSWORD, proxy->password.Reveal().c_str());
    }
  }
}

void Transfer::SetTls() {
  tls_.Attach(easy_.get());
  if (!options_.insecure) return;
  for (const auto option : {CURLOPT_SSL_VERIFYPEER, CURLOPT_SSL_VERIFYHOST,
                            CURLOPT_PROXY_SSL_VERIFYPEER, CURLOPT_PROXY_SSL_VERIFYHOST}) {
    Set(option, 0L);
  }
}

void Transfer::SetMessage() {
  if (request_.method == "HEAD") {
    Set(CURLOPT_NOBODY, 1L);
  } else if (request_.method != "GET") {
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    Set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    // A name with no value removes a header that libcurl would add by itself.
    Append(headers_, "Content-Type:");
    Append(headers_, "Expect:");
  }
  if (request_.method == "POST") {
    Set(CURLOPT_PREREQFUNCTION, RefuseSecondAttempt);
    Set(CURLOPT_PREREQDATA, &attempts_);
  }
  for (const auto& [name, value] : request_.headers) {
    Append(headers_, value.empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  if (!request_.authorization.empty()) {
    Append(headers_, "Authorization: " + request_.authorization.Reveal());
  }
  Set(CURLOPT_HTTPHEADER, headers_.get());
  Set(CURLOPT_USERAGENT, FLUX_USER_AGENT);
  Set(CURLOPT_ACCEPT_ENCODING, "gzip");
  Set(CURLOPT_HEADERFUNCTION, Receive<&Transfer::OnHeader>);
  Set(CURLOPT_HEADERDATA, this);
  Set(CURLOPT_WRITEFUNCTION, Receive<&Transfer::OnBody>);
  Set(CURLOPT_WRITEDATA, this);
}

Status Transfer::CheckContext(const Context& context) const {
  if (context.Check()) return {};
  return While(fmt::format("waiting for {}", route_.url.Authority()), context.Check());
}

Result<Duration> Transfer::Supervise(const Context& context) {
  TRY(CheckContext(context));
  const TimePoint now = SystemClock().Now();
  const curl_off_t total = Info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T) +
                           Info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) +
                           Info<long>(CURLINFO_HEADER_SIZE);
  if (std::exchange(bytes_moved_, total) != total) last_progress_ = now;
  const Duration patience = options_.stall_timeout - (now - last_progress_);
  if (patience <= Duration::zero()) {
    return Fail(ErrorCode::kUnavailable, "{} sent nothing for {}", route_.url.Authority(),
                FormatDuration(options_.stall_timeout));
  }
  return std::min(patience, context.Remaining());
}

Error Transfer::Explain(CURLcode code) const {
  std::string detail = detail_.front() != '\0' ? detail_.data() : curl_easy_strerror(code);
  bool may_clear = MayClear(code, detail);
  const long tunnel_status = Info<long>(CURLINFO_HTTP_CONNECTCODE);
  const long socks_error = Info<long>(CURLINFO_PROXY_ERROR);
  if (tunnel_status == 407 || tunnel_status == 401 || socks_error == CURLPX_USER_REJECTED ||
      socks_error == CURLPX_NO_AUTH) {
    detail = "the proxy wants a valid user name and password in its URL";
    may_clear = false;
  } else if (tunnel_status >= 300) {
    detail = fmt::format("the proxy refused with HTTP {}", tunnel_status);
    may_clear = tunnel_status >= 500;
  } else if (attempts_ > 1) {
    detail = "the connection closed with no reply";
    may_clear = true;
  } else if (code == CURLE_PEER_FAILED_VERIFICATION) {
    detail = "its certificate is not trusted: " + detail;
  }
  const ErrorCode permanent = route_.proxy ? ErrorCode::kProxyRefused : ErrorCode::kFailed;
  return {may_clear ? ErrorCode::kUnavailable : permanent,
          fmt::format("cannot reach {}{}: {}", route_.url.Authority(),
                      route_.proxy ? " through the proxy " + route_.proxy->Authority() : "",
                      Trim(detail))};
}

Status Transfer::OnHeader(std::string_view line) {
  if (line.starts_with("HTTP/")) {
    response_.headers.clear();  // those of an interim reply
  } else if (const auto field = Cut(line, ":")) {
    response_.headers.push_back({std::string(field->first), std::string(Trim(field->second))});
  }
  return {};
}

Status Transfer::OnBody(std::string_view piece) {
  if (request_.on_body && Info<long>(CURLINFO_RESPONSE_CODE) / 100 == 2) {
    return request_.on_body(piece);
  }
  if (piece.size() > request_.max_body_bytes - response_.body.size()) {
    return Fail(ErrorCode::kInvalid, "the reply from {} is larger than the limit of {} bytes",
                route_.url.Authority(), request_.max_body_bytes);
  }
  response_.body.append(piece);
  return {};
}

}  // namespace flux::http
