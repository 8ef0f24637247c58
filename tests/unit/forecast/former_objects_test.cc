#include "internal/forecast/former_objects.h"

#include <gtest/gtest.h>

#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::ByRef;
using test::ConfigMapRef;
using test::kFluxPart;
using test::KustomizationRef;
using test::NamesOf;
using test::RootApplies;
using test::RootObject;
using test::Stub;
using test::WithInventory;

TEST(SortFormerObjects, DropsOnlyWhatNothingElseUses) {
  const ObjectRef old = ConfigMapRef("old");
  const ObjectRef flux_crd = kube::CrdRef("alerts.notification.toolkit.fluxcd.io");
  const ObjectRef issuer{"a.test/v1", "ClusterIssuer", "", "ca"};
  const ObjectRef issuer_as_built{"a.test/v1", "ClusterIssuer", "ns", "ca"};
  const ObjectRef apps = KustomizationRef("apps");
  const cluster::LiveObjects live =
      ByRef({WithInventory(RootObject(), {old}), WithInventory(Stub(apps), {old})});
  const auto with_apps = [&](const KustomizationForecast& of_apps) {
    return Forecast{{{apps, of_apps}}};
  };
  const struct {
    const char* name;
    ObjectRef former;
    const char* fate;
    Forecast after;
    PlannedChange change;
    bool shares_crds = false;
  } cases[] = {
      {"unused", old, "dropped"},
      {"now a workload", old, "released", with_apps({.objects = {old}})},
      {"leaving a known Kustomization", old, "dropped", with_apps({})},
      {"in an unknown Kustomization's inventory", old, "released", with_apps({.unknown = Error()})},
      {"in the unknown root's inventory", old, "dropped", RootApplies({}, Error())},
      {"now from the user's file",
       old,
       "released",
       {},
       {.desired = {.build = {.objects = {Stub(old)}}}}},
      {"under a redirection",
       old,
       "released",
       {},
       {.desired = {.agreement = RefAgreement::kRedirected}}},
      {"Flux's Namespace", cluster::NamespaceRef("ns"), "released"},
      {"a CRD", flux_crd, "dropped"},
      {"a shared CRD", flux_crd, "released", {}, {}, true},
      {"an add-on's CRD beside another Flux", kube::CrdRef("a.a.test"), "dropped", {}, {}, true},
      {"still owned, under a stray namespace",
       issuer,
       "",
       RootApplies({issuer_as_built}),
       {.owned = {issuer_as_built}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    PlannedChange change = each.change;
    change.desired.build.namespace_name = "ns";
    const FormerObjects sorted =
        SortFormerObjects({each.former}, change, each.after, live, each.shares_crds);
    EXPECT_EQ(fmt::format("{}{}", sorted.dropped.contains(each.former) ? "dropped" : "",
                          sorted.released.contains(each.former) ? "released" : ""),
              each.fate);
  }
}

TEST(DropOnlyFluxParts, ReleasesTheRest) {
  const FormerObjects sorted = DropOnlyFluxParts(
      {{ConfigMapRef("part"), ConfigMapRef("extra"), ConfigMapRef("gone")}, {ConfigMapRef("used")}},
      ByRef({Stub(ConfigMapRef("part"), kFluxPart), Stub(ConfigMapRef("extra"))}), {});
  EXPECT_EQ(NamesOf(sorted.dropped), "part");
  EXPECT_EQ(NamesOf(sorted.released), "extra gone used");
}

}  // namespace
}  // namespace flux::forecast
