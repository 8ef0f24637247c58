#include "internal/oci/tags.h"

#include <re2/re2.h>

#include <algorithm>

#include "internal/base/semver.h"
#include "internal/base/strings.h"
#include "internal/oci/digest.h"

namespace flux::oci {
namespace {

constexpr std::string_view kHelmChartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

}  // namespace

bool IsTag(std::string_view text) {
  static const RE2 kTag(R"(\w[\w.-]{0,127})");
  return RE2::FullMatch(std::string(text), kTag);
}

Result<std::string> ChooseTag(std::vector<std::string> tags, const RefChoice& ref,
                              std::string_view layer_media_type) {
  const RE2 filter(ref.semver_filter, RE2::Quiet);
  if (!filter.ok()) {
    return Fail(ErrorCode::kInvalid, "the semver filter {} is not a regular expression: {}",
                Quote(ref.semver_filter), filter.error());
  }
  std::vector<std::string_view> versions;
  for (std::string& tag : tags) {
    if (!IsTag(tag) || !RE2::PartialMatch(tag, filter)) continue;
    if (layer_media_type == kHelmChartLayer) std::ranges::replace(tag, '_', '+');
    versions.push_back(tag);
  }
  std::ranges::reverse(versions);
  const Result<std::string_view> highest = HighestVersionInRange(versions, ref.semver);
  if (FailedWith(highest, ErrorCode::kNotFound) && !ref.semver_filter.empty()) {
    return Fail(ErrorCode::kNotFound, "{} and the filter {}", highest.error().message,
                Quote(ref.semver_filter));
  }
  return ReplaceAll(TRY(highest), "+", "_");
}

Status CheckRefChoice(const RefChoice& ref) {
  if (!ref.digest.empty()) {
    if (IsDigest(ref.digest)) return {};
    return Fail(ErrorCode::kInvalid,
                R"({} is not a digest, which is "sha256:" and 64 lower-case hex digits)",
                Quote(ref.digest));
  }
  if (!ref.semver.empty()) {
    const Result<std::string> chosen = ChooseTag({}, ref, "");
    if (FailedWith(chosen, ErrorCode::kInvalid)) return std::unexpected(chosen.error());
    return {};
  }
  if (ref.tag.empty() || IsTag(ref.tag)) return {};
  return Fail(ErrorCode::kInvalid,
              "{} is not a tag, which has at most 128 letters, digits and the characters _.- and "
              "does not start with a dot or a dash",
              Quote(ref.tag));
}

}  // namespace flux::oci
