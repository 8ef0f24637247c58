#include "internal/manifests/behaviour.h"

#include <re2/re2.h>

#include <optional>

#include "internal/base/strings.h"
#include "internal/manifests/deployment.h"
#include "internal/release/version.h"

namespace flux::manifests {
namespace {

using document::Node;
using release::Version;

// Without its suffix, which on an image is more often a vendor's than a release candidate's.
std::optional<Version> FindVersion(std::string_view text, const RE2& pattern) {
  Version version;
  if (!RE2::PartialMatch(text, pattern, &version.major, &version.minor, &version.patch)) {
    return std::nullopt;
  }
  return version;
}

// `flux` is the first release that has version `controller`.
bool IsAtLeast(const Node& deployment, const Version& controller, const Version& flux) {
  static const RE2 kTag(R"(:v?(\d+)\.(\d+)\.(\d+)[^/]*$)");
  static const RE2 kLabel(R"(^v(\d+)\.(\d+)\.(\d+))");
  if (const auto tag = FindVersion(Manager(deployment)["image"].text(), kTag)) {
    return *tag >= controller;
  }
  const auto label = FindVersion(deployment["metadata"]["labels"][kVersionLabel].text(), kLabel);
  return !label || *label >= flux;
}

}  // namespace

bool SubstitutesStrictly(const Node& deployment) {
  bool is_strict = IsAtLeast(deployment, {1, 9, 0}, {2, 9, 0});
  for (const std::string_view list : FlagValues(deployment, "--feature-gates")) {
    for (const std::string_view entry : Split(list, ',')) {
      const auto gate = Cut(entry, "=");
      if (!gate || Trim(gate->first) != "StrictPostBuildSubstitutions") continue;
      const std::string value = ToLower(Trim(gate->second));
      is_strict = value == "true" || value == "t" || value == "1";
    }
  }
  return is_strict;
}

bool MergesImageEntries(const Node& deployment) {
  return IsAtLeast(deployment, {1, 9, 4}, {2, 9, 3});
}

bool IsVariableName(std::string_view name) {
  static const RE2 kName("[A-Za-z_][A-Za-z0-9_]*");
  return RE2::FullMatch(name, kName);
}

}  // namespace flux::manifests
