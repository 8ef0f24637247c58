#include "internal/source/remote_resources.h"

#include <map>
#include <utility>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/git/address.h"
#include "internal/git/remote.h"
#include "internal/http/client.h"
#include "internal/http/conventions.h"

namespace flux::source {
namespace {

constexpr size_t kMaxDownloadBytes = size_t{64} << 20;

// Keeps every answer, because one operation builds several times and must see the same content each
// time.
class Loader final : public kustomize::RemoteLoader {
 public:
  Loader(const git::Access& access, OpenRemote open_remote)
      : options_{.ca_pem = access.http.certificate_authority, .proxy_url = access.proxy_url},
        open_remote_(std::move(open_remote)) {}

  Result<std::string> Download(const Context& context, const std::string& url) override {
    if (!downloads_.contains(url)) {
      const Url address = TRY(ParseUrl(url));
      if (!client_) client_ = TRY(http::NewClient(options_));
      downloads_.emplace(url, Retry(context, {}, [&] { return Get(context, address); }));
    }
    return downloads_.at(url);
  }

  Result<std::shared_ptr<const FileView>> Checkout(const Context& context,
                                                   const kustomize::GitBase& base) override {
    const std::pair key(base.repository, base.ref);
    if (!checkouts_.contains(key)) checkouts_.emplace(key, Fetch(context, base));
    return checkouts_.at(key);
  }

 private:
  Result<std::shared_ptr<const FileView>> Fetch(const Context& context,
                                                const kustomize::GitBase& base) const {
    git::Access access{.url = TRY(git::ParseAddress(base.repository))};
    access.http.certificate_authority = options_.ca_pem;
    access.ssh.relative_path = git::HasRelativePath(base.repository);
    access.proxy_url = options_.proxy_url;
    const std::shared_ptr<git::Remote> remote = TRY(open_remote_(access, {}));
    if (git::IsObjectId(base.ref)) return TRY(remote->ReadCommit(context, base.ref)).checkout;

    const std::string ref = base.ref.empty() ? "HEAD" : base.ref;
    const std::vector<std::string> candidates{ref, git::TagRef(ref), git::BranchRef(ref)};
    const git::Refs refs = TRY(remote->ListRefs(context, candidates));
    for (const std::string& name : candidates) {
      if (refs.contains(name)) return TRY(remote->ReadCommit(context, refs.at(name))).checkout;
    }
    return Fail(ErrorCode::kInvalid, "{} has no branch or tag {}", access.url.ToString(),
                Quote(ref));
  }

  Result<std::string> Get(const Context& context, Url address) const {
    http::Request request{.follow_redirects = true, .max_body_bytes = kMaxDownloadBytes};
    if (const std::string user = std::exchange(address.user, ""); !user.empty()) {
      request.authorization = http::BasicAuthorization(user, address.password);
    }
    request.url = address.ToString();
    http::Response response = TRY(client_->Send(context, request));
    if (response.status / 100 == 2) return std::move(response.body);
    const bool may_clear = http::IsTransient(response.status);
    // The build names the URL, without the query, which may hold a token.
    return Fail(may_clear ? ErrorCode::kUnavailable : ErrorCode::kInvalid,
                "the server answered HTTP {}", response.status);
  }

  http::ClientOptions options_;
  OpenRemote open_remote_;
  std::shared_ptr<http::Client> client_;
  std::map<std::string, Result<std::string>> downloads_;
  std::map<std::pair<std::string, std::string>, Result<std::shared_ptr<const FileView>>> checkouts_;
};

}  // namespace

std::shared_ptr<kustomize::RemoteLoader> NewRemoteLoader(const git::Access& access,
                                                         OpenRemote open_remote) {
  return std::make_shared<Loader>(access, std::move(open_remote));
}

}  // namespace flux::source
