// Private to this module.
#pragma once

#include <curl/curl.h>

#include <array>
#include <optional>
#include <string>

#include "internal/base/c_handle.h"
#include "internal/base/url.h"
#include "internal/http/client.h"
#include "internal/http/connections.h"
#include "internal/http/tls.h"

namespace flux::http {

// Where one request goes.
struct Route {
  Url url;
  std::string server_name;  // if TLS is to use another name than the URL's host
  std::optional<Url> proxy;
};

// One request and its reply, with no redirect. The arguments must outlive it.
class Transfer {
 public:
  Transfer(const ClientOptions& options, TlsConfig& tls, const Route& route, const Request& request)
      : options_(options), tls_(tls), route_(route), request_(request) {}

  // Call once.
  Result<Response> Run(const Context& context, Connections& connections);
  // After Run(): the absolute URL that a redirect points to, or "".
  std::string RedirectTarget() const;

 private:
  using StringList = CHandle<curl_slist, curl_slist_free_all>;

  template <typename Value>
  void Set(CURLoption option, Value value);
  template <typename Value>
  Value Info(CURLINFO info) const;

  void SetRoute();
  void SetTls();
  void SetMessage();
  Status CheckContext(const Context& context) const;
  Result<Duration> Supervise(const Context& context);
  Error Explain(CURLcode code) const;

  Status OnHeader(std::string_view line);
  Status OnBody(std::string_view piece);
  template <Status (Transfer::*Handler)(std::string_view)>
  static size_t Receive(char* data, size_t, size_t size, void* self);

  const ClientOptions& options_;
  TlsConfig& tls_;
  const Route& route_;
  const Request& request_;
  StringList headers_;
  StringList connect_to_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  int attempts_ = 0;  // at sending a POST
  curl_off_t bytes_moved_ = 0;
  TimePoint last_progress_ = SystemClock().Now();
  Response response_;
  Status status_;  // a failure of set-up or of a callback, which libcurl cannot carry
  CHandle<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

}  // namespace flux::http
