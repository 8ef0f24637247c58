#include "internal/http/conventions.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"

namespace flux::http {

Secret BasicAuthorization(std::string_view user, const Secret& password) {
  return Secret("Basic " + Base64Encode(fmt::format("{}:{}", user, password.Reveal())));
}

Secret BearerAuthorization(std::string_view token) {
  // A heredoc puts its indentation before the BOM of a file that it includes.
  token = Trim(WithoutBom(Trim(token)));
  return token.empty() ? Secret() : Secret(fmt::format("Bearer {}", token));
}

bool IsTransient(int status) { return status == 408 || status == 429 || status >= 500; }

bool AsksToWait(const Response& response) {
  return response.status == 429 || ((response.status == 403 || response.status == 503) &&
                                    !response.FindHeader("Retry-After").empty());
}

std::optional<Duration> RetryAfter(const Response& response, std::chrono::seconds longest) {
  const std::optional<int64_t> seconds = ParseInt(response.FindHeader("Retry-After"));
  if (!seconds) return std::nullopt;
  return std::chrono::seconds(std::clamp<int64_t>(*seconds, 0, longest.count()));
}

}  // namespace flux::http
