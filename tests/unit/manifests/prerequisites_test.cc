#include "internal/manifests/prerequisites.h"

#include <gtest/gtest.h>

#include "tests/support/result_matchers.h"

namespace flux::manifests {
namespace {

using test::Fails;
using test::Must;

constexpr const char* kObject = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

TEST(ParsePrerequisites, ReadsTextAsPeopleSaveIt) {
  const Prerequisites clean = Must(ParsePrerequisites(std::vector<std::string>{kObject}));
  for (
      const char* saved :
      {"\xEF\xBB\xBF"
       "apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\n",
       "    # chart\n    ---\n    apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: a}\n   "
       " ---\n",
       R"({"kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]})"}) {
    EXPECT_EQ(Must(ParsePrerequisites(std::vector<std::string>{saved})), clean) << saved;
  }
}

TEST(ParsePrerequisites, NamesTheStreamAndTheLineOfAMistake) {
  for (const auto& [text, words] :
       {std::pair("https://example.test/cni.yaml", "prerequisites[1]:1: this is not a Kubernetes"),
        {"\n\nkind: A", "prerequisites[1]:3: the object has no apiVersion"},
        {"apiVersion: v1", "has no kind"},
        {"{apiVersion: v1, kind: Pod}", "Pod has no metadata.name"},
        {kObject, "appears twice"}}) {
    EXPECT_TRUE(Fails(ParsePrerequisites(std::vector<std::string>{kObject, text}),
                      ErrorCode::kInvalid, words));
  }
}

}  // namespace
}  // namespace flux::manifests
