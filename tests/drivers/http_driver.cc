// Sends HTTP requests for pytest, all through one client. Reads a JSON object of client options and
// "requests" from stdin, and prints a JSON list with each one's reply or error.

#include <iostream>
#include <iterator>
#include <vector>

#include "internal/base/parallel.h"
#include "internal/document/json.h"
#include "internal/http/client.h"

namespace flux::http {
namespace {

using document::Node;

Node Describe(const Error& error) {
  return Node::Map(
      {{"error", error.message}, {"may_clear", error.code == ErrorCode::kUnavailable}});
}

Node Send(Client& client, const Node& spec) {
  Request request{.method = spec["method"].text(),
                  .url = spec["url"].text(),
                  .authorization = Secret(spec["authorization"].text()),
                  .body = spec["body"].text(),
                  .follow_redirects = spec["follow"].AsBool()};
  for (const auto& [name, value] : spec["headers"].members()) {
    request.headers.push_back({name, value.text()});
  }
  request.max_body_bytes = spec["limit"].AsInt(1 << 20);
  std::stop_source stop;
  std::string streamed;
  if (spec["stream"].AsBool()) {
    request.on_body = [&](std::string_view piece) {
      streamed += piece;
      if (spec["cancel_on_body"].AsBool()) stop.request_stop();
      return Status();
    };
  }
  const std::chrono::milliseconds timeout(spec["timeout_ms"].AsInt(60'000));
  const Result<Response> response =
      client.Send(Context(stop.get_token()).WithTimeout(timeout), request);
  if (!response) return Describe(response.error());
  return Node::Map({{"status", response->status},
                    {"body", response->body},
                    {"streamed", streamed},
                    {"url", response->url}});
}

Result<Node> Run(std::string_view input) {
  const Node spec = TRY(document::ParseJson(input));
  const std::shared_ptr<Client> client =
      TRY(NewClient({.ca_pem = spec["ca"].text(),
                     .keep_system_roots = !spec["only_ca"].AsBool(),
                     .insecure = spec["insecure"].AsBool(),
                     .server_name = spec["server_name"].text(),
                     .proxy_url = Secret(spec["proxy"].text()),
                     .connect_timeout = std::chrono::milliseconds(spec["connect_ms"].AsInt(15'000)),
                     .stall_timeout = std::chrono::milliseconds(spec["stall_ms"].AsInt(60'000)),
                     .multiplex = spec["multiplex"].AsBool()}));
  const std::vector<Node>& requests = spec["requests"].items();
  std::vector<Node> replies(requests.size());
  TRY(ParallelFor(requests.size(), spec["threads"].AsInt(1), [&](size_t i) {
    replies[i] = Send(*client, requests[i]);
    return Status();
  }));
  return Node::List(std::move(replies));
}

}  // namespace
}  // namespace flux::http

int main() {
  const auto replies = flux::http::Run(std::string(std::istreambuf_iterator(std::cin), {}));
  if (!replies) {
    std::cerr << replies.error().message << '\n';
    return 1;
  }
  std::cout << flux::document::ToJson(*replies) << '\n';
}
