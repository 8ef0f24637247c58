#include "internal/readiness/predict.h"

#include "tests/unit/readiness/cluster_fixture.h"

namespace flux::readiness {
namespace {

class PredictTest : public ::testing::Test {
 protected:
  void Add(const std::string& parent, const std::string& name, std::string_view patch = "{a: b}") {
    children[parent].push_back(With(Kustomization(name), patch));
  }

  // A parent that waits for its two children.
  void AddApp(const std::string& name, std::string_view spec = "") {
    Add("root", name, fmt::format("spec: {{wait: true, {}}}", spec));
    Add(name, name + "-init", "spec: {wait: true}");
    Add(name, name + "-service", "spec: {wait: true, dependsOn: [{name: " + name + "-init}]}");
  }
  void AddApps(int count) {
    for (int i = 0; i < count; ++i) AddApp(fmt::format("app{}", i));
  }

  static Node Controller(std::string_view name, std::string_view args) {
    return With(Deployment(name),
                fmt::format("spec: {{template: {{spec: {{containers: [{{name: manager, args: "
                            "[{}]}}]}}}}}}",
                            args));
  }

  // All the warnings, as one text.
  std::string Run(std::string_view args = "") {
    std::vector<Node> controllers = shards;
    controllers.push_back(Controller("kustomize-controller", args));
    controllers.push_back(Controller("helm-controller", "--concurrent=1"));
    const auto build = [&](const Node& object) -> Result<std::vector<Node>> {
      const std::string& name = object["metadata"]["name"].text();
      if (name == "broken") return Fail(ErrorCode::kInvalid, "no such folder");
      return children[name];
    };
    std::string text;
    for (const Warning& warning : Must(Predict(Kustomization("root"), controllers, build))) {
      text += warning.summary + "\n" + warning.detail + "\n";
    }
    return text;
  }

  std::map<std::string, std::vector<Node>> children = {{"root", {Kustomization("root")}}};
  std::vector<Node> shards;
};

TEST_F(PredictTest, ParentsThatFillTheWorkersGetTheSettingThatCuresIt) {
  AddApps(12);
  EXPECT_THAT(Run(), HasSubstr("12 Kustomizations can wait for child Kustomizations at once, and "
                               "kustomize-controller has 4 workers"));
  EXPECT_THAT(Run(),
              HasSubstr(R"(controllers = { "kustomize-controller" = { concurrent = 16 } })"));
  EXPECT_THAT(Run("--concurrent=12"), HasSubstr("concurrent = 16"));
  EXPECT_EQ(Run("--concurrent=16"), "");
  EXPECT_EQ(Run("--concurrent=2, --concurrent, '13', --concurrent-ssa=1"), "");
}

TEST_F(PredictTest, ParentsOrderedByDependenciesDoNotOverlap) {
  AddApps(3);
  EXPECT_EQ(Run(), "");
  Add("root", "between", "spec: {dependsOn: [{name: app0}]}");
  AddApp("later", "dependsOn: [{name: between}]");
  EXPECT_EQ(Run(), "");
  AddApp("also-later", "dependsOn: [{name: app0}]");
  EXPECT_THAT(Run(), HasSubstr("4 Kustomizations can wait"));
}

TEST_F(PredictTest, AnAncestorOverlapsItsDescendantsAndHealthChecksCount) {
  Add("root", "a", "spec: {wait: true}");
  Add("a", "b",
      "spec: {healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, "
      "namespace: ns, name: c}]}");
  Add("b", "c");
  EXPECT_THAT(Run("--concurrent=2"), HasSubstr("Waiting parents: ns/a, ns/b\n"));
  EXPECT_EQ(Run("--concurrent=3"), "");
}

TEST_F(PredictTest, EachShardHasItsOwnWorkers) {
  Add("root", "parent", "{metadata: {labels: {shard: one}}, spec: {wait: true}}");
  Add("parent", "child");
  const std::string_view unsharded = "--concurrent=1, '--watch-label-selector=!shard'";
  shards = {Controller("kustomize-controller-one",
                       "--concurrent=1, '--watch-label-selector=shard in (zero, one),x!=y'")};
  EXPECT_EQ(Run(unsharded), "");
  Add("parent", "sibling", "metadata: {labels: {shard: one}}");
  EXPECT_THAT(Run(unsharded), HasSubstr("kustomize-controller-one has 1 worker."));
}

TEST_F(PredictTest, ReportsADependencyCycle) {
  Add("root", "a", "spec: {dependsOn: [{name: b}]}");
  Add("root", "b", "spec: {dependsOn: [{name: a}]}");
  EXPECT_THAT(Run(), HasSubstr("  Kustomization ns/a depends on Kustomization ns/b\n"
                               "  Kustomization ns/b depends on Kustomization ns/a\n"));
}

TEST_F(PredictTest, AChildMayDependOnAnAncestorOnlyIfThatDoesNotWait) {
  Add("root", "parent");
  Add("parent", "child", "spec: {dependsOn: [{name: parent}]}");
  EXPECT_EQ(Run(), "");
  children["root"] = {With(Kustomization("parent"), "spec: {wait: true}")};
  EXPECT_THAT(Run(), HasSubstr("depends on an ancestor that waits for it"));
}

TEST_F(PredictTest, SaysWhatWasNotRead) {
  Add("root", "broken");
  EXPECT_THAT(Run(), HasSubstr("  Kustomization ns/broken: no such folder"));
}

}  // namespace
}  // namespace flux::readiness
