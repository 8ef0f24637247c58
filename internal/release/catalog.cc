#include "internal/release/catalog.h"

#include <algorithm>
#include <map>

#include "internal/base/format.h"
#include "internal/base/strings.h"

namespace flux::release {
namespace {

struct KnownRelease {
  int minor;
  int patch;
  std::array<std::string_view, kComponents.size()> tags;  // in the order of kComponents

  Version version() const { return {2, minor, patch}; }
};

// Oldest first. The tags are those under manifests/bases in fluxcd/flux2.
constexpr auto kReleases = std::to_array<KnownRelease>({
    {0, 0, {"v1.0.0", "v1.0.0", "v0.35.0", "v1.0.0", "v0.29.0", "v0.35.0"}},
    {0, 1, {"v1.0.1", "v1.0.1", "v0.35.0", "v1.0.0", "v0.29.1", "v0.35.0"}},
    {1, 0, {"v1.1.0", "v1.1.0", "v0.36.0", "v1.1.0", "v0.30.0", "v0.36.0"}},
    {1, 1, {"v1.1.1", "v1.1.0", "v0.36.1", "v1.1.0", "v0.30.0", "v0.36.1"}},
    {1, 2, {"v1.1.2", "v1.1.1", "v0.36.2", "v1.1.0", "v0.30.0", "v0.36.1"}},
    {2, 0, {"v1.2.2", "v1.2.0", "v0.37.0", "v1.2.2", "v0.31.1", "v0.37.0"}},
    {2, 1, {"v1.2.3", "v1.2.1", "v0.37.1", "v1.2.3", "v0.31.1", "v0.37.0"}},
    {2, 2, {"v1.2.3", "v1.2.1", "v0.37.2", "v1.2.3", "v0.31.1", "v0.37.0"}},
    {2, 3, {"v1.2.4", "v1.2.2", "v0.37.4", "v1.2.4", "v0.31.2", "v0.37.1"}},
    {3, 0, {"v1.3.0", "v1.3.0", "v1.0.1", "v1.3.0", "v0.32.0", "v0.38.0"}},
    {4, 0, {"v1.4.1", "v1.4.0", "v1.1.0", "v1.4.0", "v0.33.0", "v0.39.0"}},
    {5, 0, {"v1.5.0", "v1.5.0", "v1.2.0", "v1.5.0", "v0.34.0", "v0.40.0"}},
    {5, 1, {"v1.5.0", "v1.5.1", "v1.2.0", "v1.5.0", "v0.34.0", "v0.40.0"}},
    {6, 0, {"v1.6.0", "v1.6.0", "v1.3.0", "v1.6.0", "v0.35.0", "v0.41.0"}},
    {6, 1, {"v1.6.0", "v1.6.0", "v1.3.0", "v1.6.0", "v0.35.1", "v0.41.0"}},
    {6, 2, {"v1.6.1", "v1.6.0", "v1.3.0", "v1.6.0", "v0.35.2", "v0.41.1"}},
    {6, 3, {"v1.6.2", "v1.6.0", "v1.3.0", "v1.6.0", "v0.35.2", "v0.41.2"}},
    {6, 4, {"v1.6.2", "v1.6.1", "v1.3.0", "v1.6.0", "v0.35.2", "v0.41.2"}},
    {7, 0, {"v1.7.0", "v1.7.0", "v1.4.0", "v1.7.1", "v1.0.1", "v1.0.1", "v2.0.1"}},
    {7, 1, {"v1.7.1", "v1.7.0", "v1.4.1", "v1.7.2", "v1.0.1", "v1.0.1", "v2.0.1"}},
    {7, 2, {"v1.7.2", "v1.7.1", "v1.4.2", "v1.7.3", "v1.0.2", "v1.0.2", "v2.0.2"}},
    {7, 3, {"v1.7.3", "v1.7.2", "v1.4.3", "v1.7.4", "v1.0.3", "v1.0.3", "v2.0.2"}},
    {7, 4, {"v1.7.4", "v1.7.3", "v1.4.4", "v1.7.5", "v1.0.4", "v1.0.4", "v2.0.3"}},
    {7, 5, {"v1.7.4", "v1.7.3", "v1.4.5", "v1.7.5", "v1.0.4", "v1.0.4", "v2.0.3"}},
    {8, 0, {"v1.8.0", "v1.8.0", "v1.5.0", "v1.8.0", "v1.1.0", "v1.1.0", "v2.1.0"}},
    {8, 1, {"v1.8.0", "v1.8.1", "v1.5.1", "v1.8.1", "v1.1.0", "v1.1.0", "v2.1.0"}},
    {8, 2, {"v1.8.1", "v1.8.2", "v1.5.2", "v1.8.2", "v1.1.1", "v1.1.1", "v2.1.1"}},
    {8, 3, {"v1.8.1", "v1.8.2", "v1.5.3", "v1.8.2", "v1.1.1", "v1.1.1", "v2.1.1"}},
    {8, 4, {"v1.8.1", "v1.8.2", "v1.5.3", "v1.8.2", "v1.1.1", "v1.1.1", "v2.1.1"}},
    {8, 5, {"v1.8.2", "v1.8.3", "v1.5.3", "v1.8.3", "v1.1.1", "v1.1.1", "v2.1.1"}},
    {8, 6, {"v1.8.3", "v1.8.4", "v1.5.4", "v1.8.4", "v1.1.1", "v1.1.2", "v2.1.1"}},
    {8, 7, {"v1.8.4", "v1.8.5", "v1.5.4", "v1.8.4", "v1.1.1", "v1.1.3", "v2.1.1"}},
    {8, 8, {"v1.8.5", "v1.8.5", "v1.5.5", "v1.8.4", "v1.1.2", "v1.1.4", "v2.1.1"}},
    {9, 0, {"v1.9.1", "v1.9.1", "v1.6.1", "v1.9.1", "v1.2.1", "v1.2.1", "v2.2.1"}},
    {9, 1, {"v1.9.2", "v1.9.2", "v1.6.2", "v1.9.2", "v1.2.2", "v1.2.2", "v2.2.2"}},
    {9, 2, {"v1.9.3", "v1.9.3", "v1.6.2", "v1.9.2", "v1.2.3", "v1.2.3", "v2.2.2"}},
    {9, 3, {"v1.9.3", "v1.9.4", "v1.6.3", "v1.9.2", "v1.2.3", "v1.2.3", "v2.2.2"}},
    {9, 4, {"v1.9.4", "v1.9.4", "v1.6.3", "v1.9.3", "v1.2.4", "v1.2.4", "v2.2.3"}},
});

// The tag in "…/`component`:tag", wherever that stands in `text`; otherwise "".
std::string_view FindTag(std::string_view text, std::string_view component) {
  const auto found = Cut(text, fmt::format("/{}:", component));
  if (!found) return "";
  return found->second.substr(0, found->second.find_first_of("@\"', \t\r\n"));
}

}  // namespace

Version NewestKnownVersion() { return kReleases.back().version(); }

std::vector<Version> KnownReleases() {
  std::vector<Version> versions;
  for (const KnownRelease& release : kReleases) versions.push_back(release.version());
  std::ranges::reverse(versions);
  return versions;
}

Version NewestPatchOf(int minor) {
  Version newest{2, minor, 0};
  for (const KnownRelease& release : kReleases) {
    if (release.minor == minor) newest = release.version();
  }
  return newest;
}

std::optional<Version> IdentifyRelease(std::span<const std::string> texts,
                                       const std::optional<Version>& likely) {
  std::map<size_t, std::string_view> tags;
  for (const std::string& text : texts) {
    for (size_t i = 0; i < kComponents.size(); ++i) {
      if (const std::string_view tag = FindTag(text, kComponents[i]); !tag.empty()) tags[i] = tag;
    }
  }
  std::optional<Version> found;
  for (const KnownRelease& release : kReleases) {
    const auto matches = [&](const auto& tag) { return release.tags[tag.first] == tag.second; };
    if (tags.empty() || !std::ranges::all_of(tags, matches)) continue;
    found = release.version();
    if (found == likely) break;
  }
  return found;
}

}  // namespace flux::release
