// The one HTTP client, for Kubernetes, Git and downloads.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/secret.h"

namespace flux::http {

struct Header {
  std::string name;
  std::string value;

  bool operator==(const Header&) const = default;
};

struct Request {
  std::string method = "GET";
  std::string url;  // http or https, with no credentials in it
  std::vector<Header> headers;
  // The Authorization header's value. A redirect to another scheme, host or port drops it.
  Secret authorization;
  std::string_view body;          // must outlive the call
  bool follow_redirects = false;  // at most ten, and never from https to http
  size_t max_body_bytes = size_t{256} << 20;
  // When set, the body of a 2xx reply arrives here piece by piece, with no limit, and not in
  // Response::body. An error from it ends the request with that error.
  std::function<Status(std::string_view)> on_body;
};

struct Response {
  int status = 0;
  std::vector<Header> headers;
  std::string body;
  std::string url;  // after redirects

  // The first header of that name, in any case, or "".
  std::string_view FindHeader(std::string_view name) const;
};

// Safe to share between threads. Keeps connections alive between requests.
class Client {
 public:
  virtual ~Client() = default;

  // Any HTTP status is a Response. A failure to connect, or a lost or stalled connection, is
  // kUnavailable; a certificate that is not trusted is kFailed. Through a proxy, any failure to
  // reach the server that will not clear is kProxyRefused. A POST is sent at most once.
  virtual Result<Response> Send(const Context& context, const Request& request) = 0;
};

// PEM text may be indented, and may have a BOM or CRLF line ends.
struct ClientOptions {
  std::string ca_pem;             // when set, the servers' trust anchors
  bool keep_system_roots = true;  // whether `ca_pem` adds to the machine's roots or replaces them
  bool insecure = false;          // trust any certificate
  std::string server_name;        // for SNI and verification, in place of the URL's host
  std::string client_certificate_pem;
  Secret client_key_pem;
  // An http, https or socks5 proxy, with any credentials. Empty: see ChooseProxy().
  Secret proxy_url;
  Duration connect_timeout = std::chrono::seconds(15);  // name, connection, proxy and handshake
  Duration stall_timeout = std::chrono::seconds(90);    // with no byte sent or received
  // Concurrent requests share one HTTP/2 connection, and so one handshake, if the server allows.
  // One thread then does the work of all, so Request::on_body must be quick and may run on any.
  bool multiplex = false;

  bool operator==(const ClientOptions&) const = default;
};

// Does no network I/O. kInvalid if a certificate, key or proxy URL cannot be read.
Result<std::shared_ptr<Client>> NewClient(ClientOptions options = {});

}  // namespace flux::http
