#include "provider/common/stated_changes.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "provider/bootstrap_git/schema.h"

namespace flux::provider {
namespace {

using tf::Value;
using Lines = std::vector<std::string>;

Value Nested(std::vector<std::string> keys, Value value) {
  for (; !keys.empty(); keys.pop_back()) value = Value().With(keys.back(), value);
  return value;
}

TEST(StateChanges, ShowsSettingsAndNothingThatMayBeSecret) {
  const Value none = Value::Map();
  const struct {
    Value before;
    Value after;
    Lines lines;
  } cases[] = {
      {none, none, {}},
      {none, Nested({"log_level"}, "debug"), {"Change log_level from info to debug"}},
      {none, Nested({"wait_for"}, "tree"), {"Change wait_for from sync to tree"}},
      {none, Nested({"wait_for"}, "sync"), {"Set wait_for to sync"}},
      {Nested({"path"}, "a b"), none, {"Unset path, which was \"a b\""}},
      {none,
       Nested({"manifests_path"}, "https://user:hunter2@mirror.test/flux?key=hunter2"),
       {"Set manifests_path to https://mirror.test/flux"}},
      {none,
       Nested({"controllers", "all", "args"}, Value::StringList({"--proxy=http://a:hunter2@b"})),
       {"Set controllers.all.args"}},
      {Nested({"kubernetes", "token"}, "hunter1"),
       Nested({"kubernetes", "token"}, "hunter2"),
       {"Change kubernetes.token"}},
      {none,
       Nested({"kustomization_spec", "postBuild", "substitute", "key"}, "hunter2"),
       {"Set kustomization_spec.postBuild.substitute.key"}},
      {none,
       Nested({"controllers", "all", "pod_annotations", "note"}, "fixes #1"),
       {"Set controllers.all.pod_annotations.note"}},
      {none, Nested({"additional_files", "a.env"}, "hunter2"), {"Set additional_files.a.env"}},
      {none, Nested({"registry_credentials"}, "a:hunter2"), {"Set registry_credentials"}},
      {Nested({"config_maps", "vars", "data", "a"}, "1"),
       Nested({"config_maps", "vars", "data", "a"}, "2"),
       {"Update ConfigMap flux-system/vars"}},
      {Nested({"drift"}, Value::StringList({"a.yaml was changed in Git: it adds `hunter2`",
                                            "The cluster at https://10.0.0.1:6443 is another",
                                            "Branch \"b\" has not been merged"})),
       none,
       {"Resolve drift: a.yaml was changed in Git", "Resolve drift: The cluster is another"}},
  };
  const tf::Schema schema = BootstrapGitSchema();
  for (const auto& each : cases) {
    const tf::Change change{
        .config = none, .prior = schema.Stored(each.before), .planned = schema.Stored(each.after)};
    EXPECT_EQ(StateChanges(schema, change), each.lines);
  }
}

}  // namespace
}  // namespace flux::provider
