#include "internal/forecast/path_build.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::ConfigMap;
using test::FromYaml;
using test::Must;

Result<std::vector<Node>> Build(const FileMap& files, std::string_view spec,
                                std::string_view only_resource = "") {
  return BuildPath(Context(), MemoryFiles(files), FromYaml(fmt::format("spec: {{{}}}", spec)),
                   nullptr, only_resource);
}

TEST(BuildPath, BuildsAsKustomizeControllerDoes) {
  constexpr const char* kWeb = "resources: [web.yaml]";
  const struct {
    const char* name;
    const char* kustomization_file;
    const char* spec;
    const char* objects;
    const char* only_resource = "";
  } cases[] = {
      {"a number as a tag", "resources: [web.yaml]\nimages: [{name: a, newTag: 1.27}]", "",
       "ns/web"},
      {"a missing schema", "resources: [web.yaml]\nopenapi: {path: schema.json}", "", "ns/web"},
      {"an unknown field", "resources: [web.yaml]\nmisspelt: true", "", "ns/web"},
      {"an empty file", "# none\n", "", ""},
      {"a target namespace", kWeb, "targetNamespace: other", "other/web"},
      {"a prefix and a suffix", kWeb, "namePrefix: a-, nameSuffix: -z", "ns/a-web-z"},
      {"a patch", kWeb,
       "patches: [{target: {name: web}, patch: '- {op: replace, path: /metadata/name, value: "
       "new}'}]",
       "ns/new"},
      {"a component", kWeb, "components: [part]", "ns/part-web"},
      {"a missing component", kWeb, "components: [gone]", "error"},
      {"a missing component that is ignored", kWeb,
       "components: [gone, part], ignoreMissingComponents: true", "ns/part-web"},
      {"only one resource", kWeb, "", "ns/db", "db.yaml"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Result<std::vector<Node>> built = Build(
        {{"kustomization.yaml", each.kustomization_file},
         {"web.yaml", ConfigMap("web")},
         {"db.yaml", ConfigMap("db")},
         {"part/kustomization.yaml",
          "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, namePrefix: part-}"}},
        each.spec, each.only_resource);
    std::string objects = built ? "" : "error";
    for (const Node& object : built.value_or(std::vector<Node>())) {
      objects += ObjectRef::Of(object).ns + "/" + cluster::NameOf(object);
    }
    EXPECT_EQ(objects, each.objects);
  }
}

TEST(BuildPath, AddsCommonMetadata) {
  const Node built =
      Must(Build({{"a.yaml", ConfigMap("a")}}, "commonMetadata: {labels: {team: x}}")).at(0);
  EXPECT_EQ(built["metadata"]["labels"]["team"].text(), "x");
}

TEST(BuildPath, FailsForAMissingPath) {
  EXPECT_TRUE(test::Fails(Build({}, "path: ./gone"), ErrorCode::kNotFound, "\"gone\""));
}

// Builds a kustomize-controller with the image suffix `version`, and returns the image of its
// container "web" after the entries of the path's kustomization and of the root's spec.
std::string ImageAfter(std::string_view of_path, std::string_view of_root,
                       std::string_view version) {
  const FileMap files{{"kustomization.yaml",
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
                                             version)}};
  const Node built = Must(Build(files, fmt::format("images: [{{name: web, {}}}]", of_root))).at(0);
  return built["spec"]["template"]["spec"]["containers"].items().at(0)["image"].text();
}

TEST(BuildPath, MergesImageEntriesFromController194) {
  const struct {
    const char* name;
    const char* of_path;
    const char* of_root;
    const char* merged;
    const char* replaced;
  } cases[] = {
      {"a tag over a digest", "digest: 'sha256:a'", "newTag: b", "web:b", "web:b"},
      {"a digest over a tag", "newTag: a", "digest: 'sha256:b'", "web@sha256:b", "web@sha256:b"},
      {"a tag over a name and a digest", "newName: app, digest: 'sha256:a'", "newTag: b", "app:b",
       "web:b"},
      {"a name over a tag", "newTag: a", "newName: app", "app:a", "app:0"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    for (const char* version : {":v1.9.4", ":1.9.4-fips", ":v1.10.0@sha256:a"}) {
      EXPECT_EQ(ImageAfter(each.of_path, each.of_root, version), each.merged) << version;
    }
    for (const char* version : {":v1.8.5", ":v1.9.3", "@sha256:a", ":patched"}) {
      EXPECT_EQ(ImageAfter(each.of_path, each.of_root, version), each.replaced) << version;
    }
  }
}

}  // namespace
}  // namespace flux::forecast
