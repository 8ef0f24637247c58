#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "internal/base/url.h"
#include "internal/http/client.h"
#include "internal/release/version.h"

namespace flux::release {

// A server laid out as GitHub's releases are. Transient faults are retried.
class Mirror {
 public:
  // Credentials in `url` are sent as basic auth. `client` must outlive the mirror.
  Mirror(http::Client& client, Url url);

  // The address with no credentials and no query, so it is safe to show.
  const std::string& origin() const { return origin_; }

  // A release's archive, or with no version the latest one. kNotFound if the server lacks it.
  Result<std::string> Download(const Context& context, const std::optional<Version>& version) const;
  // The SHA-256 in lower-case hex that the checksum file of `version` gives for the archive, or ""
  // if the server has no such file or line. The file is looked for beside the archive.
  Result<std::string> FindChecksum(const Context& context, const Version& version,
                                   bool is_under_latest) const;
  // The release that the latest archive's address redirects to, if it does.
  Result<std::optional<Version>> FindLatest(const Context& context) const;

 private:
  Result<http::Response> Get(const Context& context, const std::optional<Version>& version,
                             std::string_view file, bool follow_redirects) const;

  http::Client* client_;
  std::string origin_;
  std::string query_;
  Secret authorization_;
};

}  // namespace flux::release
