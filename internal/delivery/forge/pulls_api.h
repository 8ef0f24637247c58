// The part of GitHub's API for pull requests that Gitea and Forgejo have too.
#pragma once

#include <string>

#include "internal/delivery/forge/hosts.h"

namespace flux::delivery::forge {

class PullsApi : public Forge {
 public:
  Status CheckAccess(const Context& context) final;
  Result<PullRequest> Get(const Context& context, int64_t number) final;
  Result<PullRequest> Open(const Context& context, const Draft& draft) final;
  Status Update(const Context& context, int64_t number, const Draft& draft) final;
  Status Close(const Context& context, int64_t number, const std::string& body) final;

 protected:
  PullsApi(Api api, const Location& location);

  Api& api() { return api_; }
  const std::string& repository_url() const { return repository_url_; }
  std::string UrlOf(int64_t number) const;

  // The newest request from `head` in the list that `query` selects.
  Result<std::optional<PullRequest>> FindNewest(const Context& context, const std::string& query,
                                                const std::string& head,
                                                int max_pages = Api::kMaxPages);

 private:
  virtual bool HasConflict(const Node& pull) const = 0;
  PullRequest ToPullRequest(const Node& pull) const;

  Api api_;
  std::string repository_url_;
};

}  // namespace flux::delivery::forge
