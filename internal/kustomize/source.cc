#include "internal/kustomize/source.h"

#include <algorithm>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/yaml.h"

namespace flux::kustomize {
namespace {

// kustomize cuts a file at each later line that starts with "---", before it parses anything.
Result<size_t> CountSeparators(const Source& source) {
  const std::string_view text = source.text;
  size_t count = 0;
  for (size_t at = text.find("\n---"); at != std::string_view::npos; ++count) {
    const size_t end = text.find('\n', at + 1);
    if (end == std::string_view::npos) break;
    const std::string_view rest = Trim(text.substr(at + 4, end - at - 4));
    if (!rest.empty() && !rest.starts_with('#')) {
      return Fail(ErrorCode::kInvalid, "{}:{}: only a comment may follow \"---\" on its line",
                  source.name,
                  source.first_line + 1 + std::ranges::count(text.substr(0, at), '\n'));
    }
    at = text.find("\n---", end + 1);
  }
  return count;
}

// The items of most lists reach kustomize as JSON text.
void MarkAsJson(Node& node) {
  if (node.is_null()) node = Node::Scalar(Node::Type::kNull, "null");
  if (node.is_string()) node.set_mark(Node::Mark::kQuoted);
  if (!IsScalar(node)) node.set_mark(Node::Mark::kFlow);
  for (Node& item : node.items()) MarkAsJson(item);
  for (Node::Member& member : node.members()) MarkAsJson(member.value);
}

Result<std::vector<Node>> TakeItems(Node list) {
  Node& items = list.Ensure("items");
  if (!items.is_list() && !items.is_null()) {
    return Fail(ErrorCode::kInvalid, "the items field of a List must be a list, not {}",
                DescribeType(items));
  }
  TRY(document::Normalize(items));
  MarkAsJson(items);
  return std::move(items.items());
}

}  // namespace

Source Source::Inline(std::string_view name, const Node& string) {
  // Text of several lines is nearly always a block scalar, which starts on the line below.
  const bool below = string.line() > 0 && string.text().contains('\n');
  return {std::string(name), string.text(), std::max(string.line(), 1) + (below ? 1 : 0)};
}

std::string Locate(std::string_view file, const Node& node) {
  return node.line() > 0 ? fmt::format("{}:{}", file, node.line()) : std::string(file);
}

Result<Node> ReadSettings(const Source& source) {
  std::vector<Node> documents =
      TRY(document::ParseYaml(source.text, source.name,
                              {.rules = document::ScalarRules::kYaml11,
                               .duplicate_keys = document::YamlOptions::Duplicates::kLastWins,
                               .first_line = source.first_line,
                               .first_document_only = true}));
  return documents.empty() ? Node() : std::move(documents.front());
}

Status CheckObject(const Node& object) {
  if (!object.is_map()) {
    return Fail(ErrorCode::kInvalid, "expected a Kubernetes object, and found {}",
                DescribeType(object));
  }
  const std::string& kind = TextOf(object["kind"]);
  if (kind.empty()) return Fail(ErrorCode::kInvalid, "the object has no kind");
  if (!kind.ends_with("List") && TextOf(object["metadata"]["name"]).empty()) {
    return Fail(ErrorCode::kInvalid, "the {} has no metadata.name", kind);
  }
  return {};
}

Result<Resources> ReadObjects(const Source& source, Budget& budget) {
  std::vector<Node> queue =
      TRY(document::ParseYaml(source.text, source.name,
                              {.as_written = true,
                               .duplicate_keys = document::YamlOptions::Duplicates::kFirstWins,
                               .first_line = source.first_line}));
  for (const Node& parsed : queue) TRY(While(Locate(source.name, parsed), budget.Spend(parsed)));
  if (TRY(CountSeparators(source)) == 0 && queue.size() == 1 && queue[0].Find("items") != nullptr &&
      (queue[0]["kind"].text() == "List" || queue[0]["kind"].text() == "ResourceList")) {
    queue = std::vector(std::move(queue[0].Ensure("items").items()));
  }

  Resources resources;
  for (size_t i = 0; i < queue.size(); ++i) {
    Node object = std::move(queue[i]);
    if (IsEmpty(object)) continue;
    std::string location = Locate(source.name, object);
    TRY(While(location, CheckObject(object)));
    if (object["kind"].text().ends_with("List") && object.Find("items") != nullptr) {
      for (Node& item : TRY(While(location, TakeItems(std::move(object))))) {
        queue.push_back(std::move(item));
      }
      continue;
    }
    const Node& annotations = object["metadata"]["annotations"];
    const bool hashed =
        annotations[fmt::format("{}needsHashSuffix", kInternalPrefix)].text() == "enabled";
    resources.push_back({std::move(object), std::move(location), {.needs_hash = hashed}});
  }
  return resources;
}

}  // namespace flux::kustomize
