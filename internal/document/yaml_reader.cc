#include <yaml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/limits.h"
#include "internal/document/map_index.h"
#include "internal/document/utf8.h"
#include "internal/document/yaml.h"

namespace flux::document {
namespace {

using Type = Node::Type;

std::string_view View(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// `line` counts from 0.
bool IsIndentedWithTab(std::string_view text, size_t line) {
  for (; line > 0 && text.contains('\n'); --line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_not_of(" \t")).contains('\t');
}

// Builds trees from libyaml's events. Each Read method starts at its value's first event, and
// leaves the parser at its last.
class Reader {
 public:
  Reader(std::string_view text, std::string_view name, const YamlOptions& options)
      : text_(text), name_(name), options_(options) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Result<std::vector<Node>> ReadStream() {
    std::vector<Node> documents;
    while (TRY(Next()) != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      anchors_.clear();
      TRY(Next());
      Node document = TRY(ReadValue(0));
      if (!document.is_null()) documents.push_back(std::move(document));
      if (options_.first_document_only) break;
    }
    return documents;
  }

 private:
  int Line(size_t from_zero) const { return static_cast<int>(from_zero) + options_.first_line; }
  int Line() const { return Line(event_.start_mark.line); }

  std::unexpected<Error> Refuse(int line, std::string_view reason) const {
    return Fail(ErrorCode::kInvalid, "{}:{}: {}", name_, line, reason);
  }

  Result<yaml_event_type_t> Next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    std::string reason = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      return Refuse(Line(std::ranges::count(text_.substr(0, parser_.problem_offset), '\n')),
                    reason);
    }
    if (parser_.error == YAML_SCANNER_ERROR &&
        IsIndentedWithTab(text_, parser_.problem_mark.line)) {
      reason = "the line is indented with a tab, where YAML needs spaces";
    } else if (parser_.context != nullptr) {
      reason += fmt::format(" {} from line {}", parser_.context, Line(parser_.context_mark.line));
    }
    return Refuse(Line(parser_.problem_mark.line), reason);
  }

  // `depth` counts the lists and maps around the value.
  Result<Node> ReadValue(size_t depth) {
    const int line = Line();
    if (++values_ > kMaxYamlValues) {
      return Refuse(line, fmt::format("there are more than {} values", kMaxYamlValues));
    }
    if (event_.type == YAML_ALIAS_EVENT) return ReadAlias(depth);
    const bool scalar = event_.type == YAML_SCALAR_EVENT;
    const bool list = event_.type == YAML_SEQUENCE_START_EVENT;
    if (!scalar) TRY(CheckDepth(depth + 1));
    const std::string anchor(View(scalar ? event_.data.scalar.anchor
                                  : list ? event_.data.sequence_start.anchor
                                         : event_.data.mapping_start.anchor));
    if (!anchor.empty()) anchors_.erase(anchor);
    Node node = TRY(scalar ? ReadScalar() : list ? ReadList(depth + 1) : ReadMap(depth + 1));
    node.set_line(line);
    if (!anchor.empty()) anchors_[anchor] = TRY(Copy(node, depth));
    return node;
  }

  Status CheckDepth(size_t depth) const {
    if (depth <= kMaxDepth) return {};
    return Refuse(Line(), fmt::format("values are nested more than {} deep", kMaxDepth));
  }

  Result<Node> ReadAlias(size_t depth) {
    const std::string anchor(View(event_.data.alias.anchor));
    const auto found = anchors_.find(anchor);
    if (found != anchors_.end()) return Copy(found->second, depth);
    return Refuse(Line(), fmt::format("the alias *{} has no complete anchor before it", anchor));
  }

  Result<Node> Copy(const Node& node, size_t depth) {
    const Extent extent = Measure(node);
    TRY(CheckDepth(depth + extent.depth));
    copied_.values += extent.values;
    copied_.bytes += extent.bytes;
    if (copied_.values <= kMaxAliasValues && copied_.bytes <= kMaxAliasBytes) return node;
    return Refuse(Line(), fmt::format("aliases expand to more than {} values or {} MiB",
                                      kMaxAliasValues, kMaxAliasBytes >> 20));
  }

  std::string_view ScalarText() const {
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  bool AtPlainScalar() const {
    return event_.type == YAML_SCALAR_EVENT && event_.data.scalar.plain_implicit != 0;
  }

  Type ScalarType() const {
    if (AtPlainScalar()) return PlainType(ScalarText(), options_.rules);
    const std::string_view tag = View(event_.data.scalar.tag);
    if (tag == YAML_NULL_TAG) return Type::kNull;
    if (tag == YAML_BOOL_TAG) return Type::kBool;
    if (tag == YAML_INT_TAG) return Type::kInt;
    return tag == YAML_FLOAT_TAG ? Type::kFloat : Type::kString;
  }

  Result<Node> ReadScalar() const {
    if (View(event_.data.scalar.tag) == "tag:yaml.org,2002:binary") {
      const Result<std::string> bytes = Base64Decode(ScalarText());
      if (!bytes) return Refuse(Line(), "a !!binary value is not base64");
      return Node(ToValidUtf8(*bytes));
    }
    if (!options_.as_written) {
      Result<Node> node = CanonicalScalar(ScalarType(), ScalarText(), options_.rules);
      if (!node) return Refuse(Line(), node.error().message);
      return node;
    }
    Node node = Node::Scalar(ScalarType(), std::string(ScalarText()));
    if (AtPlainScalar()) node.set_mark(Node::Mark::kPlain);
    if (event_.data.scalar.style != YAML_PLAIN_SCALAR_STYLE) node.set_mark(Node::Mark::kQuoted);
    if (event_.data.scalar.style == YAML_FOLDED_SCALAR_STYLE) node.set_mark(Node::Mark::kFolded);
    return node;
  }

  Result<Node> ReadList(size_t depth) {
    Node list = Node::List();
    if (options_.as_written && event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE) {
      list.set_mark(Node::Mark::kFlow);
    }
    while (TRY(Next()) != YAML_SEQUENCE_END_EVENT) list.Append(TRY(ReadValue(depth)));
    return list;
  }

  Result<Node> ReadMap(size_t depth) {
    Node map = Node::Map();
    if (options_.as_written && event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE) {
      map.set_mark(Node::Mark::kFlow);
    }
    MapIndex index(map);
    std::optional<Node> merged;
    while (TRY(Next()) != YAML_MAPPING_END_EVENT) {
      const int line = Line();
      const bool merge = AtPlainScalar() && ScalarText() == "<<";
      const Node key = TRY(ReadValue(depth));
      if (key.is_list() || key.is_map()) return Refuse(line, "a key must not be a list or a map");
      if (options_.as_written && !key.is_string()) map.set_mark(Node::Mark::kNonStringKey);
      TRY(Next());
      Node value = TRY(ReadValue(depth));
      if (merge) {
        if (merged) return Refuse(line, "the merge key << is repeated");
        merged = std::move(value);
        continue;
      }
      // kustomize drops the key even when quotes make it an ordinary one.
      if (options_.as_written && key.text() == "<<") continue;
      if (index.Find(key.text()) != nullptr) {
        if (options_.duplicate_keys == YamlOptions::Duplicates::kFirstWins) {
          map.set_mark(Node::Mark::kRepeatedKey);
          continue;
        }
        if (options_.duplicate_keys == YamlOptions::Duplicates::kRefuse) {
          return Refuse(line, fmt::format("the key {} is repeated", Quote(key.text())));
        }
      }
      index.Ensure(key.text()) = std::move(value);
    }
    if (merged) TRY(Merge(*std::move(merged), index));
    return map;
  }

  // A map's own keys win, and then those of the earliest source.
  Status Merge(Node sources, MapIndex& index) const {
    const int line = sources.line();
    if (!sources.is_list()) sources = Node::List({std::move(sources)});
    for (Node& source : sources.items()) {
      if (!source.is_map()) return Refuse(line, "the merge key << takes a map or a list of maps");
      for (auto& [key, value] : source.members()) {
        if (index.Find(key) == nullptr) index.Ensure(key) = std::move(value);
      }
    }
    return {};
  }

  std::string_view text_;
  std::string_view name_;
  YamlOptions options_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Node> anchors_;
  size_t values_ = 0;
  Extent copied_;
};

}  // namespace

Result<std::vector<Node>> ParseYaml(std::string_view text, std::string_view name,
                                    const YamlOptions& options) {
  if (text.size() > kMaxYamlBytes) {
    return Fail(ErrorCode::kInvalid, "{}:1: the file is larger than {} MiB", name,
                kMaxYamlBytes >> 20);
  }
  if (text.empty()) return std::vector<Node>();
  return Reader(text, name, options).ReadStream();
}

}  // namespace flux::document
