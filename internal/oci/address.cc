#include "internal/oci/address.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/base/url.h"

namespace flux::oci {
namespace {

constexpr std::string_view kForm = "oci://HOST/REPOSITORY";
constexpr size_t kMinRepositoryBytes = 2;
constexpr size_t kMaxRepositoryBytes = 255;
constexpr size_t kMaxHostBytes = 260;

Status CheckRepository(std::string_view name) {
  if (name.contains(':')) {
    return Fail(ErrorCode::kInvalid,
                "the URL must not contain a tag. Remove it, and set it in ref");
  }
  if (name != ToLower(name)) {
    return Fail(ErrorCode::kInvalid, "the repository's name must be in lower case");
  }
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./") !=
      std::string_view::npos) {
    return Fail(ErrorCode::kInvalid,
                "the repository's name may hold only letters, digits and the characters _-./");
  }
  if (name.size() < kMinRepositoryBytes || name.size() > kMaxRepositoryBytes) {
    return Fail(ErrorCode::kInvalid, "the repository's name must have {} to {} characters",
                kMinRepositoryBytes, kMaxRepositoryBytes);
  }
  for (const std::string_view segment : Split(name, '/')) {
    if (segment.empty() || segment == "." || segment == "..") {
      return Fail(ErrorCode::kInvalid,
                  R"(the repository's name must not end in a slash, or have an empty, "." or ".." )"
                  "segment");
    }
  }
  return {};
}

Status CheckHost(std::string_view host) {
  const Url url = TRY(ParseUrl(fmt::format("https://{}", host)));
  if (host.size() > kMaxHostBytes || url.Authority() != host) {
    return Fail(ErrorCode::kInvalid, "the URL has no valid host");
  }
  return {};
}

}  // namespace

std::string Address::ToString() const { return fmt::format("oci://{}/{}", host, repository); }

// No message quotes the URL: a password with a slash in it would look like a repository.
Result<Address> ParseAddress(std::string_view url) {
  if (!ConsumePrefix(url, "oci://")) {
    return Fail(ErrorCode::kInvalid, "the URL must have the form {}", kForm);
  }
  if (url.contains("@sha256:") || url.contains("@sha512:")) {
    return Fail(ErrorCode::kInvalid,
                "the URL must not contain a digest. Remove it, and set it in ref");
  }
  if (url.contains('@')) {
    return Fail(ErrorCode::kInvalid,
                "the URL must not contain credentials. Put them in a pull Secret");
  }
  Address address{std::string(kDockerHub), std::string(url)};
  const std::string_view first = url.substr(0, url.find('/'));
  if (first.empty() || first.contains('.') || first.contains(':')) {
    if (url.size() <= first.size() + 1) {
      return Fail(ErrorCode::kInvalid, "the URL names no repository. It must have the form {}",
                  kForm);
    }
    TRY(CheckHost(first));
    if (first != "docker.io") address.host = first;
    address.repository = url.substr(first.size() + 1);
  }
  TRY(CheckRepository(address.repository));
  if (address.host == kDockerHub && !address.repository.contains('/')) {
    address.repository.insert(0, "library/");
    TRY(CheckRepository(address.repository));
  }
  return address;
}

}  // namespace flux::oci
