#include "internal/release/mirror.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/http/conventions.h"
#include "internal/release/archive.h"

namespace flux::release {
namespace {

constexpr std::string_view kArchiveName = "/manifests.tar.gz";

ErrorCode CodeOf(int status) {
  if (status == 401) return ErrorCode::kUnauthenticated;
  if (status == 403) return ErrorCode::kForbidden;
  if (status == 404) return ErrorCode::kNotFound;
  return http::IsTransient(status) ? ErrorCode::kUnavailable : ErrorCode::kFailed;
}

}  // namespace

Mirror::Mirror(http::Client& client, Url url) : client_(&client), query_(std::move(url.query)) {
  while (url.path.ends_with('/')) url.path.pop_back();
  origin_ = fmt::format("{}://{}{}", url.scheme, url.Authority(), url.path);
  if (!url.user.empty() || !url.password.empty()) {
    authorization_ = http::BasicAuthorization(url.user, url.password);
  }
}

Result<std::string> Mirror::Download(const Context& context,
                                     const std::optional<Version>& version) const {
  return TRY(Get(context, version, kArchiveName, /*follow_redirects=*/true)).body;
}

Result<std::string> Mirror::FindChecksum(const Context& context, const Version& version,
                                         bool is_under_latest) const {
  const Result<http::Response> response =
      Get(context, is_under_latest ? std::nullopt : std::optional(version),
          fmt::format("/flux_{}_checksums.txt", version.ToString().substr(1)),
          /*follow_redirects=*/true);
  // Servers say in many ways that they lack a file: a bucket answers 403, and a signed URL is valid
  // for one file only. Only a fault that may clear leaves the question open.
  if (!response && response.error().code != ErrorCode::kUnavailable &&
      !IsContextEnd(response.error()))
    return "";
  // Each line is a digest, white space and a name, which sha256sum may mark with "*" or "./".
  const std::string text = TRY(response).body;
  for (const std::string_view line : Split(WithoutBom(text), '\n')) {
    const std::string_view entry = Trim(line);
    const size_t gap = std::min(entry.find_first_of(" \t"), entry.size());
    std::string_view name = Trim(entry.substr(gap));
    ConsumePrefix(name, "*");
    ConsumePrefix(name, "./");
    if (name == kArchiveName.substr(1)) return ToLower(entry.substr(0, gap));
  }
  return "";
}

Result<std::optional<Version>> Mirror::FindLatest(const Context& context) const {
  const http::Response response =
      TRY(Get(context, std::nullopt, kArchiveName, /*follow_redirects=*/false));
  std::string_view location = Split(response.FindHeader("Location"), '?').front();
  if (!ConsumeSuffix(location, kArchiveName)) return std::nullopt;
  const Result<Version> version = ParseVersion(Split(location, '/').back());
  return version ? std::optional(*version) : std::nullopt;
}

Result<http::Response> Mirror::Get(const Context& context, const std::optional<Version>& version,
                                   std::string_view file, bool follow_redirects) const {
  const std::string address =
      version ? fmt::format("{}/download/{}{}", origin_, version->ToString(), file)
              : fmt::format("{}/latest/download{}", origin_, file);
  const http::Request request{.url = query_.empty() ? address : address + "?" + query_,
                              .authorization = authorization_,
                              .follow_redirects = follow_redirects,
                              .max_body_bytes = kMaxArchiveBytes};
  Log(LogLevel::kInfo, "downloading {}", address);
  const auto attempt = [&]() -> Result<http::Response> {
    http::Response response = TRY(client_->Send(context, request));
    if (response.status == 200 || (!follow_redirects && response.status / 100 == 3)) {
      return response;
    }
    return Fail(CodeOf(response.status), "the server answered HTTP {}{}", response.status,
                response.status == 404 ? ". Check version and manifests_path" : "");
  };
  return While("downloading " + address, Retry(context, {}, attempt));
}

}  // namespace flux::release
