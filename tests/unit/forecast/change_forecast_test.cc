#include "internal/forecast/change_forecast.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::BuildWith;
using test::ChangeOf;
using test::ConfigMap;
using test::FluxFiles;
using test::FluxKustomization;
using test::FluxSource;
using test::ForecastWorld;
using test::NamesOf;
using test::RootObject;
using test::RunningFlux;

TEST(MayHaveUnseenFollowers, HoldsOnlyForFilesThatThisClusterNeverFollowed) {
  using C = PlannedChange;
  using I = cluster::Installation;
  const struct {
    const char* name;
    void (*vary)(C&, I&);
    bool may_have;
  } cases[] = {
      {"an empty cluster", [](C&, I&) {}, true},
      {"another Flux's CRDs", [](C&, I& i) { i.crds.emplace_back(); }, true},
      {"an earlier attempt",
       [](C&, I& i) { i = {.namespace_object = RunningFlux().namespace_object, .crds = {Node()}}; },
       false},
      {"a live root", [](C&, I& i) { i.root = RootObject(); }, false},
      {"no former files", [](C& c, I&) { c.former.build.reset(); }, false},
      {"someone else's commit", [](C& c, I&) { c.commit.own_changes.clear(); }, false},
      {"a new branch", [](C& c, I&) { c.commit.base.exists = false; }, false},
      {"another followed ref", [](C& c, I&) { c.desired.followed.is_our_branch = false; }, false},
      {"files that followed a tag",
       [](C& c, I&) { c.former.build = BuildWith("", "spec: {ref: {tag: v1}}"); }, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    C change = ChangeOf(FluxFiles(), {{"a", ""}});
    I installation;
    each.vary(change, installation);
    EXPECT_EQ(MayHaveUnseenFollowers(change, installation), each.may_have);
  }
}

TEST(TakesEffectOnMerge, NeedsAnUnmergedCommitToFormerFiles) {
  const FileChanges changes{{"a", ""}};
  const FormerFiles former{.build = FluxBuild()};
  const DesiredState unmerged{.unmerged = FluxBuild()};
  EXPECT_TRUE(TakesEffectOnMerge({{.changes = changes}, former, unmerged}));
  EXPECT_FALSE(TakesEffectOnMerge({{}, former, unmerged}));
  EXPECT_FALSE(TakesEffectOnMerge({{.changes = changes}, {}, unmerged}));
  EXPECT_FALSE(TakesEffectOnMerge({{.changes = changes}, former, {}}));
}

// The forecast for a root with one child, which reads `path` from the GitRepository `source`.
Forecast WithChild(const std::string& source, const char* path) {
  ForecastWorld world{
      {{"prod/a.yaml", FluxKustomization("a", path, "sourceRef: {name: " + source + "}")},
       {"a/web.yaml", ConfigMap("web")}}};
  world.AddLive(FluxSource("GitRepository", "far"));
  return world.Run();
}

TEST(ListAffectedSources, AreTheUnreadSourcesOfAChangedUnknown) {
  const struct {
    const char* name;
    ForecastPair pair;
    const char* affected;
    const char* unread;
  } cases[] = {
      {"the same input", {WithChild("far", "a"), WithChild("far", "a")}, "", "far"},
      {"another path", {WithChild("far", "a"), WithChild("far", "b")}, "far", "far"},
      {"a move to an unread source", {WithChild("ns", "a"), WithChild("far", "a")}, "far", "far"},
      {"a move to a known build", {WithChild("far", "a"), WithChild("ns", "a")}, "", ""},
      {"a new Kustomization", {{}, WithChild("far", "a")}, "", "far"},
  };
  const ObjectRef root_source = cluster::SourceRef("ns");
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(NamesOf(cluster::RefsOf(ListAffectedSources(each.pair, root_source))), each.affected);
    EXPECT_EQ(NamesOf(cluster::RefsOf(ListUnreadSources(each.pair.after, root_source))),
              each.unread);
  }
  EXPECT_TRUE(ListUnreadSources(WithChild("far", "a"),
                                {root_source.api_version, root_source.kind, "ns", "far"})
                  .empty());
}

}  // namespace
}  // namespace flux::forecast
