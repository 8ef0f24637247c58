#include "provider/common/attribute_table.h"

#include <gmock/gmock.h>

#include "internal/lifecycle/spec.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/git_settings.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/config/git_settings.h"
#include "provider/config/kubernetes_settings.h"
#include "tests/support/result_matchers.h"

namespace flux::provider {
namespace {

using test::Must;
using testing::ElementsAre;
using tf::Value;

lifecycle::Spec SpecFrom(const Value& config) {
  return Must(ToStruct(BootstrapGitAttributes, BootstrapGitSchema().Stored(config)));
}

Value StateImportedFrom(lifecycle::Spec spec) {
  return BootstrapGitSchema().Stored(ImportedAttributes(BootstrapGitAttributes(spec)));
}

TEST(AttributeTable, ImportReadsBackEveryImportedAttribute) {
  const Value config =
      Value::Map({{"version", "v2.7.0"},
                  {"namespace", "flux"},
                  {"components", Value::StringSet({"kustomize-controller", "source-controller"})},
                  {"components_extra", Value::StringSet({"source-watcher"})},
                  {"cluster_domain", "example.test"},
                  {"registry", "registry.test"},
                  {"image_pull_secret", "login"},
                  {"registry_credentials", "user:password"},
                  {"log_level", "debug"},
                  {"network_policy", false},
                  {"watch_all_namespaces", false},
                  {"toleration_keys", Value::StringSet({"dedicated"})},
                  {"multitenant", true},
                  {"shards", Value::StringSet({"a"})},
                  {"path", "clusters/a"},
                  {"secret_name", "git"},
                  {"interval", "5m0s"},
                  {"recurse_submodules", true},
                  {"git_repository_spec", Value::Map({{"ref", Value::Map({{"tag", "v1"}})}})},
                  {"kustomization_spec", Value::Map({{"wait", true}})},
                  {"kustomization_override", "resources: []"},
                  {"disable_secret_creation", true}});
  EXPECT_EQ(StateImportedFrom(SpecFrom(config)), BootstrapGitSchema().Stored(config));
}

TEST(AttributeTable, ImportLeavesDefaultsAsAnEmptyConfigurationStoresThem) {
  const Value config = Value::Map({{"version", "v2.7.0"}});
  EXPECT_EQ(StateImportedFrom(SpecFrom(config)), BootstrapGitSchema().Stored(config));
}

TEST(AttributeTable, NamespaceAndMultitenantReachBothFiles) {
  const manifests::FilesSpec files =
      SpecFrom(Value::Map({{"namespace", "flux"}, {"multitenant", true}})).files;
  EXPECT_EQ(files.sync.namespace_name, "flux");
  EXPECT_EQ(files.components.options.namespace_name, "flux");
  EXPECT_TRUE(files.sync.multitenant);
  EXPECT_TRUE(files.components.options.multitenant);
}

TEST(AttributeTable, NullControllerEntriesAndGatesAreSkipped) {
  const Value settings = Value::Map(
      {{"concurrent", 4}, {"feature_gates", Value::Map({{"A", false}, {"B", Value()}})}});
  const lifecycle::Spec spec = SpecFrom(
      Value::Map({{"controllers", Value::Map({{"all", settings}, {"helm-controller", Value()}})}}));
  const std::map<std::string, manifests::ControllerSettings> expected{
      {"all", {.concurrent = 4, .feature_gates = {{"A", false}}}}};
  EXPECT_EQ(spec.files.components.options.controllers, expected);
}

TEST(AttributeTable, OnlySettingsForLaterOperationsAreSaveOnly) {
  const tf::Schema schema = BootstrapGitSchema();
  const Value prior = schema.Stored(Value::Map());
  lifecycle::Spec spec;
  std::set<std::string> save_only;
  for (const tf::Attribute& attribute : schema.attributes()) {
    if (DifferOnlyInSaveOnlyAttributes(BootstrapGitAttributes(spec), prior,
                                       prior.With(attribute.name, "changed")))
      save_only.insert(attribute.name);
  }
  EXPECT_THAT(save_only, ElementsAre("allow_downgrade", "allow_prune", "allow_unreachable_destroy",
                                     "changes", "delete_git_manifests", "keep_namespace",
                                     "prune_on_destroy", "timeouts"));
}

TEST(AttributeTable, OptionalObjectIsEmptyUnlessSet) {
  EXPECT_FALSE(Must(ToConnectionOptions(Value::Map())).exec);
  const Value exec = Value::Map({{"command", "login"}, {"env", Value::StringMap({{"A", "b"}})}});
  EXPECT_EQ(Must(ToConnectionOptions(Value::Map({{"exec", exec}}))).exec,
            (kube::ExecOptions{.command = "login", .env = {{"A", "b"}}}));
}

TEST(AttributeTable, PullInheritsTheUrlProxyAndAlgorithmsButNotTheAgent) {
  const source::GitSettings settings = Must(ToGitSettings(Value::Map(
      {{"url", "ssh://git.test/a.git"},
       {"proxy_url", "socks5://proxy.test"},
       {"ssh",
        Value::Map({{"agent", true}, {"hostkey_algos", Value::StringList({"ssh-ed25519"})}})},
       {"pull", Value::Map({{"ssh", Value::Map({{"private_key", Value::Unknown()}})}})}})));
  const git::Access& pull = settings.cluster_access();
  EXPECT_EQ(pull.url, settings.push.url);
  EXPECT_EQ(pull.proxy_url.Reveal(), "socks5://proxy.test");
  EXPECT_THAT(pull.ssh.host_key_algorithms, ElementsAre("ssh-ed25519"));
  EXPECT_FALSE(pull.ssh.agent);
  EXPECT_FALSE(pull.ssh.private_key.empty());
}

}  // namespace

}  // namespace flux::provider
