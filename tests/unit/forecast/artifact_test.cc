#include "internal/forecast/artifact.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::ForecastWorld;
using test::FromYaml;
using test::Must;
using Names = std::vector<std::string>;

TEST(Artifact, LeavesOutWhatSourceControllerDoes) {
  const struct {
    const char* name;
    const char* path;
    bool is_included;
    FileMap other_files;
    const char* spec = "";
  } cases[] = {
      {"a manifest", "app/a.yaml", true},
      {"a CI file, by default", "app/cloudbuild.yaml", false},
      {"an image, by default", "app/logo.png", false},
      {"a CI directory, by default", ".github/a.yaml", false},
      {"a rule anywhere ends the defaults", "app/logo.png", true, {{"far/off/.sourceignore", "x"}}},
      {"spec.ignore ends the defaults", ".github/a.yaml", true, {}, "ignore: x"},
      {"an indented comment is a rule", "app/logo.png", true, {{"far/.sourceignore", " # a"}}},
      {"comments are not rules", "app/logo.png", false, {{"far/.sourceignore", "# a\r\n \n"}}},
      {"Git's own file", "a/.gitignore", false, {}, "ignore: x"},
      {"Git's own file, included again", "a/.gitignore", true, {}, "ignore: '!.gitignore'"},
      {"a name at any depth", "a/b/c.yaml", false, {{".sourceignore", "c.yaml  "}}},
      {"an anchored name", "a/c.yaml", true, {{".sourceignore", "/c.yaml"}}},
      {"a double star", "a/b/c/d.yaml", false, {{".sourceignore", "a/**/d.*"}}},
      {"a single star", "a/b/c/d.yaml", true, {{".sourceignore", "a/*/d.*"}}},
      {"a directory rule, on its file", "a/b.yaml", false, {{".sourceignore", "a/"}}},
      {"a directory rule, on a file of that name", "a", true, {{".sourceignore", "a/"}}},
      {"a sibling's rule", "a/c.yaml", true, {{"b/.sourceignore", "c.yaml"}}},
      {"a deeper rule wins",
       "a/c.yaml",
       true,
       {{".sourceignore", "*.yaml"}, {"a/.sourceignore", "!c.yaml"}}},
      {"spec.ignore wins", "a/c.yaml", false, {{"a/.sourceignore", "!c.yaml"}}, "ignore: c.yaml"},
      {"outside a sparse checkout", "b/a.yaml", false, {}, "sparseCheckout: [./app]"},
      {"a rule outside a sparse checkout",
       "app/a.yaml",
       true,
       {{".sourceignore", "a.yaml"}},
       "sparseCheckout: [app]"},
      {"such a rule leaves the defaults on",
       "app/.sops.yaml",
       false,
       {{".sourceignore", "a.yaml"}},
       "sparseCheckout: [app]"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    ForecastWorld world{.files = each.other_files, .source_spec = each.spec};
    world.files[each.path] = "content";
    const Artifact artifact = world.Artifact();
    EXPECT_EQ(Must(artifact.Stat(each.path)) == FileView::Kind::kFile, each.is_included);
    EXPECT_EQ(artifact.Read(each.path).value_or(""), each.is_included ? "content" : "");
  }
}

TEST(Artifact, ListsOnlyIncludedFiles) {
  ForecastWorld world{
      {{".sops.yaml", ""}, {"a.yaml", ""}, {"docs/b.yaml", ""}, {"docs/keep.yaml", ""}}};
  EXPECT_EQ(Must(world.Artifact().List("")), (Names{"a.yaml", "docs"}));

  world.files[".sourceignore"] = "# generated\r\n/docs/\r\n!keep.yaml\r\n";
  world.source_spec = "ignore: 'a.*'";
  EXPECT_EQ(Must(world.Artifact().List("")), (Names{".sops.yaml", ".sourceignore", "docs"}));
  EXPECT_EQ(Must(world.Artifact().List("docs")), Names{"keep.yaml"});
}

TEST(Artifact, DoesNotReadInsideAMount) {
  const ForecastWorld world{.files = {{"a.yaml", ""}}, .submodules = {{"vendor", "abc"}}};
  const struct {
    const char* name;
    const char* path;
    bool is_mounted;
    const char* source = "spec: {recurseSubmodules: true}";
  } cases[] = {
      {"a file of the commit", "a.yaml", false},
      {"a submodule", "vendor/a.yaml", true},
      {"a submodule that is not fetched", "vendor/a.yaml", false, "spec: {}"},
      {"an included repository", "shared/x", true},
      {"the parent of an included repository", "shared", false},
      {"a longer name", "shared/xy", false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Artifact artifact(world.Revision(), FromYaml(each.source), {{"shared/x", "id"}});
    EXPECT_EQ(!Must(artifact.MountAt(each.path)).empty(), each.is_mounted);
    EXPECT_EQ(FailedWith(artifact.Stat(each.path), ErrorCode::kUnavailable), each.is_mounted);
    EXPECT_EQ(Must(artifact.List("shared")), Names{"x"});
  }
}

}  // namespace
}  // namespace flux::forecast
