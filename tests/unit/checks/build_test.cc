#include "internal/checks/build.h"

#include <gtest/gtest.h>

#include "internal/manifests/deployment.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using document::Node;
using test::BuildWith;
using test::Controller;
using test::ErrorText;
using test::FromYaml;
using test::Phrases;
using test::Says;
using test::TextOf;

TEST(CheckBuild, RefusesResourcesThatTheApiServerWouldReject) {
  const struct {
    const char* resources;
    Phrases refusal;
    const char* deployment = "helm-controller";
  } cases[] = {
      {"{requests: {cpu: 100m}, limits: {memory: 1Gi}}"},
      {"{requests: {cpu: 1000m}, limits: {cpu: 1}}"},
      {"{requests: {cpu: '${cpu}', memory: null}, limits: {cpu: 1}}"},
      {"{limits: {memory: 2GB}}",
       {"resources are not valid", "helm-controller", "limits.memory is \"2GB\""}},
      {"{requests: {cpu: lots}}", {"requests.cpu is \"lots\""}},
      {"{requests: {memory: 1Gi}, limits: {memory: 1G}}", {"1Gi, which is above its limit of 1G"}},
      {"{limits: {memory: 2GB}}", {}, "not-a-controller"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.resources);
    Node deployment = FromYaml(Controller(each.deployment, "v0.0.1"));
    manifests::Manager(deployment).Ensure("resources") = FromYaml(each.resources);
    WarningLog warnings;
    EXPECT_TRUE(Says(ErrorText(CheckBuild({"ns", {deployment}}, warnings)), each.refusal));
  }
}

TEST(CheckBuild, ReportsEveryMistakeAndWarnsEvenIfItRefuses) {
  forecast::FluxBuild build = BuildWith("spec: {postBuild: {substitute: {bad-name: x}}}",
                                        "spec: {ref: {tag: v1, semver: '>1'}}");
  build.objects.push_back(
      FromYaml(Controller("helm-controller", "v0.0.1", "--feature-gates=Novel=true")));
  build.warnings = {"the patch of Deployment typo"};
  WarningLog warnings;

  EXPECT_TRUE(Says(ErrorText(CheckBuild(build, warnings)),
                   {"The root GitRepository is not valid", "a tag and a semver", "\"bad-name\""},
                   {"Novel"}));
  EXPECT_TRUE(Says(TextOf(warnings.all()), {"A patch matches nothing\nthe patch of Deployment typo",
                                            "A feature gate could not be checked", "Novel"}));
}

}  // namespace
}  // namespace flux::checks
