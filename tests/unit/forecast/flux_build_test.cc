#include "internal/forecast/flux_build.h"

#include <gtest/gtest.h>

#include <memory>
#include <set>
#include <string>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::BuildWith;
using test::ConfigMap;
using test::ConfigMapRef;
using test::DefaultPlus;
using test::ErrorText;
using test::Fails;
using test::FluxFiles;
using test::kComponentsPath;
using test::kFluxPart;
using test::kKustomizationPath;
using test::kSyncPath;
using test::Must;
using test::NamesOf;
using test::Patched;
using test::Phrases;
using test::RevisionWith;
using test::RootObject;
using test::Says;
using test::SourceObject;
using test::SpecAt;
using test::Stub;

// Serves one file, and one Git base for every repository.
class FixedLoader final : public kustomize::RemoteLoader {
 public:
  Result<std::string> Download(const Context&, const std::string& url) override {
    if (!url.ends_with(".yaml")) return Fail(ErrorCode::kInvalid, "not a file");
    return ConfigMap("downloaded");
  }
  Result<std::shared_ptr<const FileView>> Checkout(const Context&,
                                                   const kustomize::GitBase&) override {
    return RevisionWith(
               {{"kustomization.yaml", "resources: [a.yaml]"}, {"a.yaml", ConfigMap("cloned")}})
        .files;
  }
};

TEST(BuildFlux, RefusesAFluxThatCouldNotSyncItself) {
  const std::string no_bases =
      "patches: [{target: {name: kustomize-controller}, patch: '- {op: add, path: "
      "/spec/template/spec/containers/0/args/-, value: --no-remote-bases=true}'}]";
  const std::string base = "- https://git.test/org/base.git?ref=v1\n";
  const struct {
    const char* name;
    std::string kustomization;
    Phrases refusal;
    bool is_remote = false;
  } cases[] = {
      {"the default", DefaultPlus("")},
      {"a missing file", DefaultPlus("- missing.yaml"), {"do not build", "missing.yaml"}},
      {"no sync file",
       "resources: [gotk-components.yaml]",
       {"incomplete", "prod/ns gives no GitRepository ns/ns"}},
      {"no components", "resources: [gotk-sync.yaml]", {"no Deployment ns/source-controller"}},
      {"a prefix", DefaultPlus("namePrefix: x-"), {"incomplete"}},
      {"a Git base", DefaultPlus(base), {}, true},
      {"a Git base that the controller refuses",
       DefaultPlus(base + no_bases),
       {"could not build its own", "--no-remote-bases"}},
      {"a remote file, which it accepts",
       DefaultPlus("- https://files.test/a.yaml\n" + no_bases),
       {},
       true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FixedLoader loader;
    const Result<FluxBuild> build =
        BuildFlux({Context(), &loader},
                  MemoryFiles(FluxFiles({{kKustomizationPath, each.kustomization}})), SpecAt());
    EXPECT_TRUE(Says(ErrorText(build), each.refusal));
    EXPECT_EQ(build && build->has_remote_resources(), each.is_remote);
  }
}

TEST(OwnedObjects, AreFluxsPartsAndWhatTheProviderWrote) {
  constexpr const char* kUrl = "https://files.test/a.yaml";
  const Node plain = Stub(ConfigMapRef("a"));
  const struct {
    const char* name;
    FluxBuild build;
    std::set<std::string> owned_paths;
    const char* owned;
  } cases[] = {
      {"a part of the release", {"ns", {Patched(plain, kFluxPart)}, {kComponentsPath}}, {}, "a"},
      {"the sync objects",
       {"ns", {SourceObject(), RootObject()}, {kSyncPath, kSyncPath}},
       {},
       "ns ns"},
      {"an addition to a generated file", {"ns", {plain}, {kSyncPath}}, {}, ""},
      {"the provider's file", {"ns", {plain}, {"a.yaml"}}, {"a.yaml"}, "a"},
      {"the user's file",
       {"ns", {Patched(plain, kFluxPart)}, {"a.yaml"}},
       {kKustomizationPath},
       ""},
      {"a name with a variable", {"ns", {Stub(ConfigMapRef("${a}"))}, {"a.yaml"}}, {"a.yaml"}, ""},
      {"a URL in the provider's list", {"ns", {plain}, {kUrl}}, {kKustomizationPath}, "a"},
      {"a URL in the user's list", {"ns", {plain}, {kUrl}}, {kSyncPath}, ""},
      {"a URL that a user's file may name",
       {"ns", {plain, Stub(ConfigMapRef("b"))}, {kUrl, "b.yaml"}},
       {kKustomizationPath},
       ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(NamesOf(OwnedObjects(each.build, each.owned_paths)), each.owned);
  }
}

TEST(DigestObjects, ChangesOnlyForTheObjectThatChanged) {
  const ObjectDigests before = DigestObjects(BuildWith().objects);
  const ObjectDigests after = DigestObjects(BuildWith("spec: {interval: 1h}").objects);
  EXPECT_NE(before.at("Kustomization/ns/ns"), after.at("Kustomization/ns/ns"));
  EXPECT_EQ(before.at("Namespace/ns"), after.at("Namespace/ns"));
  EXPECT_EQ(before.at("Deployment/ns/source-controller").substr(12), " a/source-controller:v0.0.1");
}

TEST(IfItBuilds, HidesEveryErrorButTheEndOfTheContext) {
  EXPECT_EQ(Must(IfItBuilds<int>(1)), 1);
  EXPECT_FALSE(Must(IfItBuilds<int>(Fail(ErrorCode::kUnavailable, "down"))));
  EXPECT_TRUE(
      Fails(IfItBuilds<int>(Fail(ErrorCode::kCancelled, "stop")), ErrorCode::kCancelled, "stop"));
}

}  // namespace
}  // namespace flux::forecast
