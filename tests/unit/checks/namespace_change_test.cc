#include "internal/checks/namespace_change.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using test::ConfigMap;
using test::ErrorText;
using test::FluxKustomization;
using test::ForecastWorld;
using test::KustomizationRef;
using test::Phrases;
using test::Says;

// Flux moves from the namespace `old` to `ns`.
TEST(CheckMayLeaveNamespace, RefusesWhileTheRepositoryDependsOnTheFormerNamespace) {
  const std::string release =
      "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: "
      "old}}";
  const std::string old_namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: old}}";
  const std::string old_source =
      "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: old, "
      "namespace: old}}";
  const std::string child = FluxKustomization("a", "a", "sourceRef: {name: old, namespace: old}");
  const Phrases stranded{"HelmRelease old/web is in that namespace"};
  const struct {
    const char* name;
    FileMap files;
    Phrases refusal;
    bool files_stay = false;
    bool namespace_stays = false;
    bool watches_all_namespaces = true;
  } cases[] = {
      {.name = "a workload in the former namespace",
       .files = {{"prod/a.yaml", ReplaceAll(ConfigMap("a"), "namespace: ns", "namespace: old")}}},
      {.name = "a Flux object elsewhere", .files = {{"prod/a.yaml", FluxKustomization("a", "a")}}},
      {.name = "a Flux object in the former namespace",
       .files = {{"prod/a.yaml", release}},
       .refusal = stranded},
      {.name = "the namespace stays", .files = {{"prod/a.yaml", release}}, .namespace_stays = true},
      {.name = "Git creates the namespace",
       .files = {{"prod/a.yaml", release}, {"prod/b.yaml", old_namespace}}},
      {.name = "the namespace stays but is not watched",
       .files = {{"prod/a.yaml", release}},
       .refusal = stranded,
       .namespace_stays = true,
       .watches_all_namespaces = false},
      {.name = "a child reads the former source",
       .files = {{"prod/a.yaml", child}},
       .refusal = {"Kustomization ns/a reads GitRepository old/old"}},
      {.name = "Git declares the former source",
       .files = {{"prod/a.yaml", child}, {"prod/b.yaml", old_source}},
       .namespace_stays = true},
      {.name = "former files that stay break the build",
       .files = {{"prod/old/kustomization.yaml", "resources: [gone.yaml]"}},
       .refusal = {"prod/old stays in Git", "gone.yaml"},
       .files_stay = true},
      {.name = "former files that stay still build",
       .files = {{"prod/old/a.yaml", ConfigMap("a")}},
       .files_stay = true},
      {.name = "the build is broken for another reason",
       .files = {{"prod/kustomization.yaml", "resources: [gone.yaml]"}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Status checked = CheckMayLeaveNamespace(
        {"old", "prod/old", each.files_stay, each.namespace_stays}, ForecastWorld{each.files}.Run(),
        KustomizationRef("ns"), each.watches_all_namespaces);
    EXPECT_TRUE(Says(ErrorText(checked), each.refusal));
  }
}

}  // namespace
}  // namespace flux::checks
