#include <algorithm>

#include "internal/oci/address.h"
#include "internal/oci/challenge.h"
#include "internal/oci/credentials.h"
#include "internal/oci/digest.h"
#include "internal/oci/manifest.h"
#include "internal/oci/tags.h"
#include "internal/oci/transport.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

void CheckAddress(std::string_view input) {
  const Result<oci::Address> address = oci::ParseAddress(input);
  if (!address) return;
  Require(oci::ParseAddress(address->ToString()) == *address, "an address reads back");
  const Result<Url> url =
      ParseUrl(fmt::format("https://{}/{}", address->host, address->repository));
  Require(url && url->Authority() == address->host && url->path == "/" + address->repository,
          "an address is safe in a URL");
}

void CheckHeader(std::string_view input) {
  Require(oci::ParseChallenge(fmt::format("Negotiate, {}", input)) == oci::ParseChallenge(input) ||
              input.contains('='),
          "an unknown challenge is skipped");
  if (const auto challenge = oci::ParseChallenge(input)) {
    Require(challenge->realm.size() < input.size(), "a realm is part of its header");
  }
  const Url base{.scheme = "https", .host = "registry.test", .path = "/v2/app/tags/list"};
  if (const Result<Url> url = oci::ResolveReference(base, input)) {
    Require(url->user.empty() && url->password.empty(), "a redirect brings no credentials");
  }
}

void CheckDockerConfig(std::string_view input) {
  const oci::Address address{"eu.registry.test", "org/app"};
  const auto found = oci::FindInDockerConfig(input, address);
  Require(found || found.error().code == ErrorCode::kInvalid, "a bad configuration is invalid");
  if (found && input.starts_with('{')) {
    const auto again = oci::FindInDockerConfig(fmt::format("\xEF\xBB\xBF{}\r\n", input), address);
    Require(again && *again == *found, "a BOM and CRLF change nothing");
  }
}

void CheckReply(std::string_view input) {
  for (const char* type : {"", "application/vnd.oci.image.index.v1+json"}) {
    const Result<oci::ManifestTarget> target = oci::ReadManifest(input, type, "");
    Require(target ? oci::IsDigest(target->descriptor.digest)
                   : target.error().code == ErrorCode::kInvalid,
            "a manifest gives a digest, or is invalid");
  }
  if (const auto tags = oci::ReadTagPage(input)) {
    const Result<std::string> tag = oci::ChooseTag(*tags, {.semver = ">=0.0.0-0"}, "");
    Require(!tag || (oci::IsTag(*tag) && std::ranges::count(*tags, *tag) > 0),
            "the chosen tag is in the list");
  }
}

}  // namespace

// An oci:// URL, a header of a registry's reply, a Docker configuration, a manifest or a tag list.
void OciText(std::string_view input) {
  CheckAddress(input);
  CheckHeader(input);
  CheckDockerConfig(input);
  CheckReply(input);
}

}  // namespace flux::fuzz
