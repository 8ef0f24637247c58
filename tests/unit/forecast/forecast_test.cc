#include <gmock/gmock.h>

#include "internal/forecast/path_build.h"
#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::ConfigMap;
using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using test::Held;
using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFromVars = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";

TEST(Forecast, FollowsChildrenToAnyDepthWithTheirOwnSettings) {
  const Forecast forecast = ForecastWorld{
      {{"prod/a.yaml", FluxKustomization("a", "a", "namePrefix: x-")},
       {"a/b.yaml", FluxKustomization("b", "b", "targetNamespace: other")},
       {"b/web.yaml", ConfigMap("web")},
       {"b/db.yaml", ConfigMap("db")},
       {"b/.sourceignore",
        "db.yaml"}}}.Run();
  EXPECT_EQ(Held(forecast, "a"), "x-b");
  EXPECT_EQ(Held(forecast, "x-b"), "web");
  EXPECT_EQ(forecast.Find(test::KustomizationRef("x-b"))->objects.begin()->ns, "other");
}

TEST(Forecast, ReadsThePathsOwnKustomizationAsLenientlyAsTheController) {
  for (const char* text : {"resources: [web.yaml]\nimages: [{name: a, newTag: 1.27}]",
                           "resources: [web.yaml]\nopenapi: {path: schema.json}",
                           "resources: [web.yaml]\nmisspelt: true"}) {
    const ForecastWorld world{
        {{"prod/kustomization.yaml", text}, {"prod/web.yaml", ConfigMap("web")}}};
    EXPECT_EQ(Held(world.Run(), "ns"), "web") << text;
  }
  const ForecastWorld emptied{
      {{"prod/kustomization.yaml", "# none\n"}, {"prod/web.yaml", ConfigMap("web")}}};
  EXPECT_EQ(Held(emptied.Run(), "ns"), "");
}

TEST(Forecast, TakesVariablesFromGitBeforeTheClusterWhicheverSiblingHasThem) {
  ForecastWorld world{{{"prod/a.yaml", FluxKustomization("a", "a", kFromVars)},
                       {"a/web.yaml", ConfigMap("web-${env}${other}")}}};
  const Node live = FromYaml(ConfigMap("vars", "env: live"));
  world.others[ObjectRef::Of(live)] = live;
  EXPECT_EQ(Held(world.Run(), "a"), "web-live");
  EXPECT_THAT(world.Run().Find(test::KustomizationRef("a"))->unset_variables,
              ElementsAre("${other} in ConfigMap ns/web-${env}${other}"));

  world.files["prod/z.yaml"] = FluxKustomization("z", "z");
  world.files["z/vars.yaml"] = ConfigMap("vars", "env: git");
  EXPECT_EQ(Held(world.Run(), "a"), "web-git");
}

TEST(Forecast, CoversKustomizationsThatTheRootDoesNotLeadTo) {
  ForecastWorld world{{{"prod/web.yaml", ConfigMap("web")}, {"own/db.yaml", ConfigMap("db")}}};
  world.kustomizations[test::KustomizationRef("own")] = FromYaml(FluxKustomization("own", "own"));
  EXPECT_EQ(Held(world.Run(), "own"), "db");
}

TEST(Forecast, SaysWhyItCannotTell) {
  ForecastWorld world{
      {{"prod/gone.yaml", FluxKustomization("gone", "nowhere")},
       {"prod/oci.yaml", FluxKustomization("oci", "", "sourceRef: {kind: OCIRepository}")},
       {"prod/vendored.yaml", FluxKustomization("vendored", "vendor/apps")},
       {"prod/included.yaml", FluxKustomization("included", "shared")}}};
  world.source_spec =
      "recurseSubmodules: true, include: [{repository: {name: x}, toPath: shared/x}]";
  world.submodules["vendor"] = "abc";
  const Forecast forecast = world.Run();
  EXPECT_EQ(Held(forecast, "gone"), "unknown: there is no directory \"nowhere\"");
  EXPECT_EQ(Held(forecast, "oci"), "unknown: its source, OCIRepository ns/ns, does not exist");
  EXPECT_THAT(Held(forecast, "vendored"), HasSubstr("comes from a submodule"));
  EXPECT_THAT(Held(forecast, "included"), HasSubstr("\"shared/x\" comes from"));
}

TEST(Forecast, FollowsNoMoreThanItsLimit) {
  ForecastWorld world{{{"prod/web.yaml", ConfigMap("web")}}};
  Node live = FromYaml(FluxKustomization("", "nowhere"));
  for (int i = 1; i <= 20'000; ++i) {
    live.Ensure({"metadata", "name"}) = fmt::format("k{:05}", i);
    world.kustomizations[ObjectRef::Of(live)] = live;
  }
  const Forecast forecast = world.Run();
  EXPECT_THAT(Held(forecast, "k19999"), HasSubstr("no directory"));
  EXPECT_EQ(Held(forecast, "k20000"), "unknown: the provider forecasts at most 20000 Kustomizations");
}

TEST(Artifact, OwnRulesReplaceTheDefaults) {
  FileMap files{{".sops.yaml", ""}, {"a.yaml", ""}, {"docs/b.yaml", ""}, {"docs/keep.yaml", ""}};
  const auto checkout = [&] {
    const auto view = std::make_shared<MemoryFiles>(files);
    return source::Revision{view, view};
  };
  EXPECT_THAT(Must(Artifact(checkout(), Node()).List("")), ElementsAre("a.yaml", "docs"));

  files[".sourceignore"] = "# generated\r\n/docs/\r\n!keep.yaml\r\n";
  const Artifact artifact(checkout(), FromYaml("spec: {ignore: 'a.*'}"));
  EXPECT_THAT(Must(artifact.List("")), ElementsAre(".sops.yaml", ".sourceignore", "docs"));
  EXPECT_THAT(Must(artifact.List("docs")), ElementsAre("keep.yaml"));
}

bool ContainsObject(const FileMap& files, std::string_view path, std::string_view spec = "") {
  const auto view = std::make_shared<MemoryFiles>(files);
  const Artifact artifact({view, view}, FromYaml(fmt::format("spec: {{{}}}", spec)));
  return Must(artifact.Stat(path)) == FileView::Kind::kFile;
}

TEST(Artifact, ARuleInAnyDirectoryTurnsTheDefaultsOff) {
  for (const char* path : {"app/cloudbuild.yaml", "app/logo.png", ".github/a.yaml"}) {
    EXPECT_FALSE(ContainsObject({{path, ""}}, path)) << path;
    EXPECT_TRUE(ContainsObject({{path, ""}, {"far/off/.sourceignore", "x"}}, path)) << path;
    EXPECT_TRUE(ContainsObject({{path, ""}, {"far/.sourceignore", " # indented"}}, path)) << path;
    EXPECT_FALSE(ContainsObject({{path, ""}, {"far/.sourceignore", "# none\r\n \n"}}, path))
        << path;
  }
}

TEST(Artifact, GitsOwnFilesStayOutUnlessARuleBringsThemBack) {
  EXPECT_FALSE(ContainsObject({{"a/.gitignore", ""}}, "a/.gitignore", "ignore: x"));
  EXPECT_TRUE(ContainsObject({{"a/.gitignore", ""}}, "a/.gitignore", "ignore: '!.gitignore'"));
}

TEST(Artifact, RulesOutsideASparseCheckoutDoNotCount) {
  const FileMap files{{".sourceignore", "a.yaml"}, {"app/a.yaml", ""}, {"app/.sops.yaml", ""}};
  EXPECT_TRUE(ContainsObject(files, "app/a.yaml", "sparseCheckout: [app]"));
  EXPECT_FALSE(ContainsObject(files, "app/.sops.yaml", "sparseCheckout: [app]"));
}

TEST(Forecast, SubstitutesNothingWhileThereIsNoVariable) {
  const auto held = [](std::string_view strategy) {
    return Held(ForecastWorld{{{"prod/a.yaml", ConfigMap("a${b:=c}")}},
                              fmt::format("postBuild: {{substituteFrom: [{{kind: Secret, name: "
                                          "vars, optional: true}}], {}}}",
                                          strategy)}
                    .Run(),
                "ns");
  };
  EXPECT_EQ(held(""), "a${b:=c}");
  EXPECT_EQ(held("substituteStrategy: Always"), "ac");
}

// The image "web" after the path's entry and the root's, beside a controller with the given tag.
std::string ImageAfter(std::string_view of_path, std::string_view of_root, std::string_view tag) {
  const MemoryFiles files(
      FileMap{{"kustomization.yaml",
               fmt::format("resources: [a.yaml]\nimages: [{{name: web, {}}}]", of_path)},
              {"a.yaml", fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: kustomize-controller, labels: {{app.kubernetes.io/version: v2.8.8}}}}
spec:
  template:
    spec:
      containers:
      - {{name: web, image: "web:0"}}
      - {{name: manager, image: "registry:5000/kustomize-controller{}"}})",
                                     tag)}});
  const Node root = FromYaml(fmt::format("spec: {{images: [{{name: web, {}}}]}}", of_root));
  const Node built = Must(BuildPath(Context(), files, root, nullptr)).at(0);
  return built["spec"]["template"]["spec"]["containers"].items().at(0)["image"].text();
}

TEST(BuildPath, ATagOrADigestOfTheRootDisplacesBothOfThePaths) {
  for (const char* tag : {":v1.8.5", ":v1.9.4"}) {
    EXPECT_EQ(ImageAfter("digest: 'sha256:a'", "newTag: b", tag), "web:b");
    EXPECT_EQ(ImageAfter("newTag: a", "digest: 'sha256:b'", tag), "web@sha256:b");
  }
}

TEST(BuildPath, ThePathsOtherImageFieldsAreKeptFromController194) {
  for (const char* tag : {":v1.9.4", ":1.9.4-fips", ":v1.10.0@sha256:a"}) {
    EXPECT_EQ(ImageAfter("newName: app, digest: 'sha256:a'", "newTag: b", tag), "app:b") << tag;
    EXPECT_EQ(ImageAfter("newTag: a", "newName: app", tag), "app:a") << tag;
  }
  for (const char* tag : {":v1.8.5", ":v1.9.3", "@sha256:a", ":patched"}) {
    EXPECT_EQ(ImageAfter("newName: app, digest: 'sha256:a'", "newTag: b", tag), "web:b") << tag;
    EXPECT_EQ(ImageAfter("newTag: a", "newName: app", tag), "app:0") << tag;
  }
}

TEST(Substitute, HasTheOperatorsOfFlux) {
  const Variables variables{{{"v", "eu-west-1"}, {"empty", ""}}};
  for (const auto& [text, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"$v ${v} $${v} ${none}.", "$v eu-west-1 ${v} ."},
           {"${empty:=a} ${none:-${v}} ${v=b} ${none:+c}", "a eu-west-1 eu-west-1 c"},
           {"${#v} ${v^} ${v^^}", "9 Eu-west-1 EU-WEST-1"},
           {"${v:3} ${v:3:4} ${v:99}.", "west-1 west ."},
           {"${v#*-} ${v##*-} ${v%-*} ${v%%-*}", "west-1 1 eu-west eu"},
           {"${v/-/_} ${v//-/} ${v/#eu/us} ${v/%eu/us}",
            "eu_west-1 euwest1 us-west-1 eu-west-1"}}) {
    EXPECT_EQ(Must(Substitute(text, variables)), expected);
  }
  for (const char* text : {"${", "${}", "${v", "${a-b}", "${v/a}"}) {
    EXPECT_TRUE(test::Fails(Substitute(text, variables), ErrorCode::kInvalid, "malformed")) << text;
  }
}

}  // namespace
}  // namespace flux::forecast
