#include "internal/cluster/references.h"

#include <gtest/gtest.h>

#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

TEST(Needs, FindsEachFormOfReferenceToASecret) {
  const struct {
    const char* fields;
    bool needs;
  } cases[] = {
      {"spec: {secretRef: {name: key}}", true},
      {"spec: {secretRef: {name: other}}", false},
      {"spec: {decryption: {secretRef: {name: key}}}", true},
      {"spec: {valuesFrom: [{kind: Secret, name: key}]}", true},
      {"spec: {valuesFrom: [{kind: ConfigMap, name: key}]}", false},
      {"spec: {valuesFrom: [{kind: Secret, name: key, optional: true}]}", false},
      {"spec: {volumes: [{secret: {secretName: key}}]}", true},
      {"imagePullSecrets: [{name: key}]", true},
      {"spec: {sourceRef: {kind: GitRepository, name: key}}", false},
      {"spec: {patches: [{target: {kind: Secret, name: key}}]}", false},
      {"spec: {postBuild: {substitute: {secret: key}}}", false},
      {"metadata: {namespace: other}, spec: {secretRef: {name: key}}", false},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(Needs(test::Stub(RootRef("ns"), each.fields), SecretRef("ns", "key")), each.needs)
        << each.fields;
  }
}

}  // namespace
}  // namespace flux::cluster
