// What the hosts' JSON APIs have in common: the token, rate limits, paging and errors.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/secret.h"
#include "internal/document/node.h"
#include "internal/http/client.h"

namespace flux::delivery::forge {

using document::Node;

struct Credential {
  // Gives the value of the Authorization header.
  std::function<Result<Secret>(const Context&)> authorize;
  // Set only for a GitHub App. It makes the next `authorize` mint a new token.
  std::function<void()> renew;
};

struct Reply {
  int status = 0;
  Node body;
  bool has_next_page = false;
  std::string message;  // the host's explanation of a failure, made fit to show

  bool succeeded() const { return status / 100 == 2; }
};

// For one thread at a time. It follows no redirect and no link from a reply, so the token goes only
// to the URLs that the caller builds.
class Api {
 public:
  // A list is read in pages of this many items. No host has a lower default limit.
  static constexpr size_t kPageSize = 50;
  static constexpr int kMaxPages = 200;

  Api(std::shared_ptr<http::Client> client, Credential credential)
      : client_(std::move(client)), credential_(std::move(credential)) {}

  // Any status but a rate limit or a transient fault is a Reply. Every call must be safe to repeat.
  // Fails with kUnavailable at once if a rate limit would outlast the context.
  Result<Reply> Send(const Context& context, const std::string& method, const std::string& url,
                     const Node& body = {});
  // Like Send(), but any status other than success is an error.
  Result<Node> Call(const Context& context, const std::string& method, const std::string& url,
                    const Node& body = {});

  // The items of a paged list that `matches`, from at most `max_pages`. `url` has a query that sets
  // the page size. If `member` is not empty, each page is an object that has the items there.
  Result<std::vector<Node>> List(const Context& context, const std::string& url,
                                 const std::function<bool(const Node&)>& matches,
                                 std::string_view member = "", int max_pages = kMaxPages);

  // The error for a reply that is no success.
  std::unexpected<Error> Failure(const std::string& method, const std::string& url,
                                 const Reply& reply) const;

 private:
  Result<Reply> SendOnce(const Context& context, http::Request& request);

  std::shared_ptr<http::Client> client_;
  Credential credential_;
  Secret last_authorization_;
  // Until then, a refusal may only mean that the host does not know its new token yet.
  TimePoint token_is_new_until_;
  TimePoint limited_until_;
};

}  // namespace flux::delivery::forge
