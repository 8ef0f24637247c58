#include "internal/document/json.h"
#include "internal/document/limits.h"
#include "internal/document/merge_patch.h"
#include "internal/document/utf8.h"
#include "internal/document/yaml.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

using document::Node;

// The tree as the API server gets it. There, a whole number too large for an integer is no longer
// told from one.
Node ThroughJson(const Node& node) {
  const std::string json = document::ToJson(node);
  Require(document::IsUtf8(json), "the JSON that we write is UTF-8");
  const Result<Node> again = document::ParseJson(json);
  Require(again && document::ToJson(*again) == json, "the JSON that we write reads back");
  return *again;
}

void CheckYaml(const Node& node) {
  const Result<std::vector<Node>> again = document::ParseYaml(document::ToYaml(node), "output");
  Require(again && again->size() == 1, "the YAML that we write is one document");
  Require(ThroughJson(again->front()) == ThroughJson(node),
          "a tree is the same after a trip through YAML");
}

void CheckMergePatch(const Node& patch) {
  Node once = Node::Map({{"a", Node::Map({{"b", 1}})}});
  document::ApplyMergePatch(once, patch);
  Node twice = once;
  document::ApplyMergePatch(twice, patch);
  Require(once == twice, "a merge patch changes nothing the second time");
}

}  // namespace

void Document(std::string_view input) {
  if (const Result<Node> node = document::ParseJson(input); node && document::IsUtf8(input)) {
    Require(ThroughJson(*node) == *node, "a tree is the same after a trip through JSON");
    CheckMergePatch(*node);
  }
  const Result<std::vector<Node>> documents = document::ParseYaml(input, "input");
  if (!documents) {
    Require(documents.error().message.starts_with("input"), "an error names its file");
    return;
  }
  for (const Node& node : *documents) {
    Require(document::Measure(node).depth <= document::kMaxDepth + 1, "the depth is bounded");
    if (node.is_map()) CheckYaml(node);
  }
}

}  // namespace flux::fuzz
