#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/environment.h"
#include "internal/base/local_files.h"
#include "internal/document/yaml.h"
#include "internal/manifests/render.h"
#include "internal/release/archive.h"
#include "tests/support/result_matchers.h"

namespace flux::manifests {

using document::Node;
using test::Fails;
using test::Must;

inline std::vector<Node> Parse(std::string_view yaml) {
  return Must(document::ParseYaml(yaml, "test"));
}

inline Node Yaml(std::string_view yaml) { return yaml.empty() ? Node() : Parse(yaml).at(0); }

// Any release but the embedded one needs FLUX_TEST_DATA.
inline release::Release ReleaseOf(std::string_view version) {
  if (version == release::EmbeddedVersion().ToString()) return Must(release::EmbeddedRelease());
  const std::string path = fmt::format("{}/flux-releases/download/{}/manifests.tar.gz",
                                       GetEnv("FLUX_TEST_DATA"), version);
  FileMap files = Must(release::UnpackArchive(Must(ReadLocalFile(path, 1 << 20))));
  return {Must(release::ParseVersion(version)), std::make_shared<MemoryFiles>(std::move(files))};
}

inline std::vector<Node> Installed(const ComponentsOptions& options,
                                   std::string_view version = "v2.8.8") {
  return Parse(Must(RenderComponents(ReleaseOf(version), options)));
}

inline Node& Find(std::vector<Node>& objects, std::string_view kind, std::string_view name) {
  for (Node& object : objects) {
    if (object["kind"].text() == kind && object["metadata"]["name"].text() == name) return object;
  }
  throw std::runtime_error(fmt::format("there is no {} {}", kind, name));
}

class WithReleases : public testing::Test {
 protected:
  void SetUp() override {
    if (GetEnv("FLUX_TEST_DATA").empty()) GTEST_SKIP() << "FLUX_TEST_DATA is not set";
  }
};

}  // namespace flux::manifests
