#include "internal/checks/stalls.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ConfigMap;
using test::Controller;
using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using test::Must;
using test::Phrases;
using test::Says;
using test::TextOf;

TEST(WarnOfStalls, WalksTheForecastFromTheRootDown) {
  const auto nested = [](const char* concurrency) {
    return FileMap{{"prod/flux.yaml", Controller("kustomize-controller", "v0.0.1", concurrency)},
                   {"prod/a.yaml", FluxKustomization("a", "a", "wait: true")},
                   {"a/b.yaml", FluxKustomization("b", "b")},
                   {"b/web.yaml", ConfigMap("web")}};
  };
  const struct {
    const char* name;
    FileMap files;
    Phrases warning;
  } cases[] = {
      {"a waiting parent and a spare worker", nested("--concurrent=2")},
      {"a waiting parent and one worker",
       nested("--concurrent=1"),
       {"starve Flux of workers", "ns/a"}},
      {"a cycle",
       {{"prod/a.yaml", FluxKustomization("a", "c", "dependsOn: [{name: b}]")},
        {"prod/b.yaml", FluxKustomization("b", "c", "dependsOn: [{name: a}]")},
        {"c/web.yaml", ConfigMap("web")}},
       {"depend on each other", "ns/a depends on Kustomization ns/b"}},
      {"an unknown child",
       {{"prod/a.yaml", FluxKustomization("a", "nowhere")}},
       {"was not read", "ns/a: there is no directory"}},
      {"an unknown root"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Node root = FromYaml(FluxKustomization("ns", "./prod"));
    EXPECT_TRUE(
        Says(TextOf(Must(WarnOfStalls(root, ForecastWorld{each.files}.Run()))), each.warning));
  }
}

}  // namespace
}  // namespace flux::checks
