#include "internal/manifests/checks.h"

#include "internal/base/strings.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/upgrade.h"
#include "tests/unit/manifests/fixtures.h"

namespace flux::manifests {
namespace {

// One line for each finding.
std::string Check(const std::vector<Node>& objects, std::string_view version = "v2.8.8") {
  std::vector<std::string> lines;
  for (const Finding& finding :
       CheckBuild(objects, "flux-system", Must(release::ParseVersion(version)))) {
    const bool is_error = finding.severity == Finding::Severity::kError;
    lines.push_back((is_error ? "error: " : "warning: ") + finding.detail);
  }
  return Join(lines, "\n");
}

// An empty `words` expects no finding; otherwise there must be exactly one.
testing::AssertionResult Says(const std::string& findings, std::string_view words,
                              std::string_view severity = "error") {
  const bool matches = words.empty() ? findings.empty()
                                     : findings.starts_with(severity) && findings.contains(words) &&
                                           !findings.contains('\n');
  return testing::AssertionResult(matches) << "expected '" << words << "' in: " << findings;
}

struct SpecCase {
  std::string_view repository;
  std::string_view kustomization;
  std::string_view words;
};

void ExpectSpecs(std::string_view version, const std::vector<SpecCase>& cases) {
  std::vector<Node> objects = Installed({}, version);
  const size_t installed = objects.size();
  for (const SpecCase& spec : cases) {
    objects.resize(installed);
    for (Node& object : Parse(Must(RenderSync({.url = "https://example.com/a",
                                               .path = "clusters/prod",
                                               .source_spec = Yaml(spec.repository),
                                               .kustomization_spec = Yaml(spec.kustomization)})))) {
      objects.push_back(std::move(object));
    }
    EXPECT_TRUE(Says(Check(objects, version), spec.words)) << version;
  }
}

TEST(Checks, SyncObjectsAreHeldToTheirSchemas) {
  ExpectSpecs(
      "v2.8.8",
      {{"", "", ""},
       {"", "{wait: true, postBuild: {substitute: {any: text}}}", ""},
       {"", "retry_interval: 1m", R"(no field "retry_interval". Did you mean "retryInterval"?)"},
       {"ref: {tga: v1}", "", R"(spec.ref has no field "tga". Did you mean "tag"?)"},
       {"ref: {zzzzzzzz: v1}", "", "The choices are branch, commit, name, semver, tag."},
       {"", "wait: 'true'", "spec.wait must be of type boolean, not string."},
       {"", "postBuild: {substitute: {a: 1}}", "substitute.a must be of type string, not integer"},
       {"", "postBuild: {substitute: {cluster-name: a}}",
        R"(defines the variable "cluster-name", so every sync)"},
       {"", "postBuild: {substitute: {1st: a, _2nd: b}}", R"(defines the variable "1st")"},
       {"", "deletionPolicy: orphan", R"(cannot be "orphan". Did you mean "Orphan"?)"},
       {"", "dependsOn: [{name: a}, {}]", "spec.dependsOn[1].name is required."},
       {"", "prune: null", "spec.prune is required."},
       {"timeout: 1h", "", "spec.timeout must match"},
       {"", "namePrefix: ''", "at least 1"},
       {"", "buildMetadata: [originAnnotations]", "needs Flux v2.9.0 or later, and this is v2.8.8"},
       {"provider: aws", "", R"(spec.provider = "aws" needs Flux v2.9.0)"},
       {"ref: {tag: v1, semver: 1.x}", "", "both a tag and a semver"},
       {"sparseCheckout: [apps, ./clusters/]", "", ""},
       {"sparseCheckout: [clusters/prod]", "", ""},
       {"sparseCheckout: [clusters/pro, clusters/prod/a]", "", R"(cover "./clusters/prod")"}});
}

TEST_F(WithReleases, AFieldThatTheReleaseLacksNamesTheOneThatHasIt) {
  ExpectSpecs("v2.2.3", {{"", "", ""},
                         {"provider: github", "", "needs Flux v2.5.0"},
                         {"provider: azure", "", "needs Flux v2.4.0"},
                         {"", "deletionPolicy: WaitForTermination", "needs Flux v2.6.0"}});
  ExpectSpecs("v2.6.4",
              {{"provider: github", "deletionPolicy: WaitForTermination", ""},
               {"", "dependsOn: [{name: a, readyExpr: x}]", "readyExpr needs Flux v2.7"}});
  ExpectSpecs("v2.7.0", {{"", "dependsOn: [{name: a, readyExpr: x}]", ""}});
  ExpectSpecs("v2.9.3", {{"provider: aws", R"(
decryption: {provider: sops, secretRef: {name: age}}
postBuild: {substituteStrategy: Always, substituteFrom: [{kind: Secret, name: vars}]}
ignore: [{paths: [/spec/replicas], target: {kind: Deployment}}]
buildMetadata: [originAnnotations]
deletionPolicy: Orphan
images: [{name: a, newTag: '1'}]
components: [../extra]
ignoreMissingComponents: true
healthCheckExprs: [{apiVersion: a/v1, kind: A, current: 'true'}]
dependsOn: [{name: a, readyExpr: 'true'}])",
                          ""}});
}

std::vector<Node> WithHelm(ControllerSettings settings, std::string_view version = "v2.8.8") {
  return Installed({.controllers = {{"helm-controller", std::move(settings)}}}, version);
}

TEST(Checks, AGateThatWouldCrashAControllerIsAnError) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--feature-gates=OOMWatch=true, DetectDrift=false,"}, ""},
      {{"--feature-gates", "OomWatch=true"}, R"(Did you mean "OOMWatch"?)"},
      {{"--feature-gates=GroupChangeLog=true"}, "The gate belongs to kustomize-controller."},
      {{"--feature-gates=OOMWatch"}, "Write Name=true"},
      {{"--feature-gates=OOMWatch=yes"}, "Write Name=true"},
  };
  for (const auto& [args, words] : cases) EXPECT_TRUE(Says(Check(WithHelm({.args = args})), words));
}

TEST(Checks, GatesAreThoseOfTheImageThatWillRun) {
  std::vector<Node> objects = WithHelm({.feature_gates = {{"UseHelm3Defaults", true}}});
  Node& image = Manager(Find(objects, "Deployment", "helm-controller")).Ensure("image");
  image = "ghcr.io/fluxcd/helm-controller:v1.3.0";
  EXPECT_TRUE(Says(Check(objects), "needs Flux v2.8.0 or later, and this is v2.6.4"));
  image = "ghcr.io/fluxcd/helm-controller:v1.5.0";
  EXPECT_TRUE(Says(Check(objects, "v2.6.4"), ""));
}

TEST(Checks, AnUnknownGateInAnUnknownReleaseIsAWarning) {
  std::vector<Node> objects = WithHelm({.feature_gates = {{"Future", true}}});
  EXPECT_TRUE(Says(Check(objects, "v2.99.0"), "will not start unless", "warning"));
  Manager(Find(objects, "Deployment", "helm-controller")).Ensure("image") = "own/helm:1";
  EXPECT_TRUE(Says(Check(objects), "unless own/helm:1 has it", "warning"));
}

TEST_F(WithReleases, GatesFollowTheRelease) {
  const ControllerSettings settings{.feature_gates = {{"ObjectLevelWorkloadIdentity", true}}};
  EXPECT_TRUE(Says(Check(WithHelm(settings, "v2.6.4"), "v2.6.4"), "needs Flux v2.7.0"));
  for (const char* version : {"v2.7.0", "v2.8.8", "v2.9.3"}) {
    EXPECT_TRUE(Says(Check(WithHelm(settings, version), version), ""));
    EXPECT_TRUE(
        Says(Check(Installed({.components_extra = {"source-watcher"}}, version), version), ""));
  }
}

TEST(Checks, AProxyMustNotCarryInClusterTraffic) {
  const std::vector<std::pair<StringMap, std::string>> cases = {
      {{{"HTTPS_PROXY", "p"}}, "default/kubernetes"},
      {{{"https_proxy", "p"}, {"NO_PROXY", "127.0.0.1,.svc"}}, "default/kubernetes"},
      {{{"HTTPS_PROXY", "p"}, {"no_proxy", ".svc, 10.96.0.0/12"}}, ""},
      {{{"HTTP_PROXY", "p"}, {"NO_PROXY", ".cluster.local,.svc"}}, "with the final dot"},
      {{{"HTTP_PROXY", "p"}, {"NO_PROXY", ".cluster.local."}}, ""},
      {{{"HTTP_PROXY", "p"}, {"HTTPS_PROXY", "p"}, {"NO_PROXY", "*"}}, ""},
      {{{"HTTPS_PROXY", ""}, {"ALL_PROXY", "p"}}, ""},
  };
  for (const auto& [env, words] : cases) {
    EXPECT_TRUE(Says(Check(Installed({.controllers = {{"all", {.env = env}}}})), words, "warning"));
  }
}

TEST(Upgrade, MinimumKubernetesFollowsTheRelease) {
  EXPECT_EQ(MinimumKubernetes({2, 2, 3}).ToString(), "v1.26.0");
  EXPECT_EQ(MinimumKubernetes({2, 7, 0}).ToString(), "v1.32.0");
  EXPECT_EQ(MinimumKubernetes({2, 99, 0}), MinimumKubernetes(release::NewestKnownVersion()));
}

TEST(Upgrade, AnOldStoredVersionNeedsMigrating) {
  const std::vector<Node> target = Installed({});
  std::vector<Node> live = target;
  EXPECT_TRUE(PlanUpgrade(live, target).migrations.empty());
  Find(live, "CustomResourceDefinition", "buckets.source.toolkit.fluxcd.io")
      .Ensure({"status", "storedVersions"}) = Yaml("[v1beta2, v1]");
  const UpgradePlan plan = PlanUpgrade(live, target);
  ASSERT_EQ(plan.migrations.size(), 1);
  EXPECT_EQ(plan.migrations[0].crd, "buckets.source.toolkit.fluxcd.io");
  EXPECT_EQ(plan.migrations[0].storage_version, "v1");
  EXPECT_EQ(Join(plan.migrations[0].dropped, " "), "v1beta2");
  EXPECT_TRUE(plan.blockers.empty());
}

TEST_F(WithReleases, JumpsNameTheirStops) {
  const auto route = [](const char* from, const char* to, const ComponentsOptions& options) {
    const UpgradePlan plan = PlanUpgrade(Installed(options, from), Installed(options, to));
    std::string words = plan.migrations.empty() ? "apply" : "migrate";
    if (!plan.blockers.empty()) words = "blocked";
    for (const release::Version& stop : plan.stops) words += " " + stop.ToString();
    return words;
  };
  const ComponentsOptions images{
      .components_extra = {"image-reflector-controller", "image-automation-controller"}};
  EXPECT_EQ(route("v2.2.3", "v2.6.4", images), "apply");
  EXPECT_EQ(route("v2.2.3", "v2.7.0", {}), "migrate");
  EXPECT_EQ(route("v2.2.3", "v2.7.0", images), "blocked v2.6.4");
  EXPECT_EQ(route("v2.2.3", "v2.8.8", {}), "blocked v2.7.5");
  EXPECT_EQ(route("v2.2.3", "v2.9.3", images), "blocked v2.6.4 v2.8.8");
  EXPECT_EQ(route("v2.6.4", "v2.8.8", images), "migrate");
  EXPECT_EQ(route("v2.6.4", "v2.9.3", {}), "migrate");
  EXPECT_EQ(route("v2.6.4", "v2.9.3", images), "blocked v2.8.8");
  EXPECT_EQ(route("v2.7.0", "v2.9.3", images), "migrate");
  EXPECT_EQ(route("v2.8.8", "v2.6.4", {}), "apply");
  EXPECT_EQ(route("v2.8.8", "v2.6.4", images), "blocked");
}

TEST(Upgrade, FindsObjectsAtVersionsThatAreNotServed) {
  const std::vector<UnservedObject> found = FindUnserved(Parse(R"(
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}
---
{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}
---
{apiVersion: helm.toolkit.fluxcd.io/v2beta1, kind: HelmRelease})"),
                                                         Installed({}));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].index, 2);
  EXPECT_EQ(found[0].served_version, "helm.toolkit.fluxcd.io/v2");
}

}  // namespace
}  // namespace flux::manifests
