#include <algorithm>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/builtins.h"
#include "internal/kustomize/field_path.h"
#include "internal/kustomize/go_json.h"
#include "internal/kustomize/selector.h"
#include "internal/kustomize/shapes.h"

namespace flux::kustomize {
namespace {

constexpr std::string_view kDefaultPath = "metadata.name";

// A replacement sees every kind as namespaced.
std::vector<ResourceId> IdsOf(const Resource& resource) {
  std::vector<ResourceId> ids = resource.AllIds();
  ids.back().cluster_scoped = false;
  return ids;
}

std::vector<std::string_view> SplitAt(std::string_view text, std::string_view delimiter) {
  std::vector<std::string_view> pieces;
  while (const auto halves = Cut(text, delimiter)) {
    pieces.push_back(halves->first);
    text = halves->second;
  }
  pieces.push_back(text);
  return pieces;
}

// A copy shares no value with the original.
void LeaveGroups(Node& node) {
  node.set_group(0);
  for (Node& item : node.items()) LeaveGroups(item);
  for (Node::Member& member : node.members()) LeaveGroups(member.value);
}

Result<const Resource*> FindSource(const Node& source, Workspace& workspace) {
  const ResourceId wanted{Gvk::FromFields(source), source["name"].text(),
                          source["namespace"].text()};
  const auto matches = [&](const ResourceId& id) {
    return id.gvk.Matches(wanted.gvk) && (wanted.name.empty() || id.name == wanted.name) &&
           (wanted.ns.empty() || id.EffectiveNamespace() == wanted.ns);
  };
  const Resource* found = nullptr;
  for (const Resource* resource : workspace.Candidates(wanted.name)) {
    if (std::ranges::none_of(IdsOf(*resource), matches)) continue;
    if (found != nullptr) {
      return Fail(ErrorCode::kInvalid, "the source must be one object, but both {} and {} match",
                  found->Id().ToString(), resource->Id().ToString());
    }
    found = resource;
  }
  if (found == nullptr)
    return Fail(ErrorCode::kInvalid, "no object matches {}", Trim(wanted.ToString()));
  return found;
}

Result<Node> ReadSourceValue(const Node& source, Workspace& workspace) {
  const Resource& resource = *TRY(FindSource(source, workspace));
  const std::string_view path =
      source["fieldPath"].text().empty() ? kDefaultPath : source["fieldPath"].text();
  const Node* found = TRY(While(path, LookUp(resource.object, TRY(SplitFieldPath(path)))));
  if (found == nullptr || IsEmpty(*found)) {
    return Fail(ErrorCode::kInvalid, "{} has no value at {}", resource.Id().ToString(), path);
  }
  Node value = *found;
  LeaveGroups(value);
  const std::string& delimiter = source["options"]["delimiter"].text();
  if (delimiter.empty()) return value;
  TRY(While("delimiter", ExpectScalar(value)));
  const std::vector<std::string_view> pieces = SplitAt(found->text(), delimiter);
  const int64_t index = source["options"]["index"].AsInt();
  if (index < 0 || std::cmp_greater_equal(index, pieces.size())) {
    return Fail(ErrorCode::kInvalid,
                "index {} is outside the {} parts into which the delimiter splits the value", index,
                pieces.size());
  }
  Respell(value, std::string(pieces[index]));
  return value;
}

// Writes one value to the fields that one target names.
struct Writer {
  const Node& value;
  const Node& options;
  Budget& budget;

  Status WriteAll(Node& root, FieldPath path, SharedValues* shared) const {
    const Node seed = IsScalar(value) ? Inferred("") : value;
    bool found = false;
    TRY(VisitMatches(root, path, options["create"].AsBool() ? &seed : nullptr,
                     [&](Node& field, FieldPath rest) -> Status {
                       found = true;
                       TRY(budget.Spend(value, path.size()));
                       TRY(rest.empty() ? Write(field) : WriteInside(field, rest));
                       if (shared != nullptr) shared->Record(field);
                       return {};
                     }));
    if (!found) return Fail(ErrorCode::kInvalid, "there is no such field");
    return {};
  }

  Status Write(Node& field) const {
    if (const std::string& delimiter = options["delimiter"].text(); !delimiter.empty()) {
      TRY(While("delimiter", ExpectScalar(field)));
      std::vector<std::string_view> pieces = SplitAt(field.text(), delimiter);
      const int64_t index = options["index"].AsInt();
      if (index < 0) {
        pieces.insert(pieces.begin(), value.text());
      } else if (std::cmp_greater_equal(index, pieces.size())) {
        pieces.push_back(value.text());
      } else {
        pieces[index] = value.text();
      }
      Respell(field, Join(pieces, delimiter));
    } else if (IsScalar(field)) {
      Respell(field, value.text());
    } else {
      field = value;
    }
    return {};
  }

  // For a path that goes on inside a string that holds a document.
  Status WriteInside(Node& field, FieldPath path) const {
    const std::string& text = field.text();
    if (!Trim(text).starts_with('{') && !Trim(text).starts_with('[')) {
      return Fail(
          ErrorCode::kInvalid,
          "the field path continues inside a string, which is supported for JSON but not for YAML");
    }
    std::vector<Node> documents =
        TRY(document::ParseYaml(text, "the string", {.as_written = true}));
    Node& inner = documents.at(0);
    const Node no_delimiter = Node::Map({{"create", options["create"]}});
    TRY((Writer{value, no_delimiter, budget}.WriteAll(inner, path, nullptr)));
    TRY(Settle(inner));
    Respell(field, ToGoJson(inner, text.contains('\n') && text.contains("  ")));
    return {};
  }
};

bool IsTarget(const Resource& resource, const Selector& select,
              const std::vector<Selector>& rejects) {
  const std::vector<ResourceId> ids = IdsOf(resource);
  const auto names = [&](const Selector& selector) {
    return std::ranges::any_of(ids, [&](const ResourceId& id) { return selector.MatchesId(id); });
  };
  // Either half of a reject is enough.
  return names(select) && select.MatchesMetadata(resource.object) &&
         std::ranges::none_of(rejects, [&](const Selector& reject) {
           return (reject.has_id() && names(reject)) ||
                  (reject.has_metadata() && reject.MatchesMetadata(resource.object));
         });
}

Status ReplaceInTarget(const Node& value, const Node& target, Budget& budget,
                       Workspace& workspace) {
  if (target["select"].is_null()) return Fail(ErrorCode::kInvalid, "a target needs a select field");
  const Selector select = TRY(While("select", Selector::Parse(target["select"])));
  std::vector<Selector> rejects;
  for (const Node& reject : target["reject"].items())
    rejects.push_back(TRY(While("reject", Selector::Parse(reject))));
  std::vector<std::string> paths = ToStrings(target["fieldPaths"]);
  if (paths.empty()) paths.emplace_back(kDefaultPath);

  const Writer writer{value, target["options"], budget};
  for (Resource* candidate : workspace.Candidates(select.name_prefix())) {
    Resource& resource = *candidate;
    if (!IsTarget(resource, select, rejects)) continue;
    for (const std::string& path : paths) {
      TRY(resource.Blame(While(
          path, writer.WriteAll(resource.object, TRY(SplitFieldPath(path)), &resource.shared))));
      resource.shared.Spread(resource.object);
    }
  }
  return {};
}

Status Replace(const Node& replacement, Budget& budget, Workspace& workspace) {
  const Node& source = replacement["source"];
  const Node& literal = replacement["sourceValue"];
  if (source.is_null() == literal.is_null() || IsEmpty(replacement["targets"])) {
    return Fail(ErrorCode::kInvalid,
                "a replacement needs targets, and one of source and sourceValue");
  }
  const Node value = source.is_null() ? Inferred(literal.text())
                                      : TRY(While("source", ReadSourceValue(source, workspace)));
  for (const Node& target : replacement["targets"].items())
    TRY(ReplaceInTarget(value, target, budget, workspace));
  return budget.Spend(value);
}

}  // namespace

Status ApplyReplacements(const Step& step, const Directory& directory, Workspace& workspace) {
  Budget& budget = directory.session().budget;
  for (const Node& entry : step.config["replacements"].items()) {
    if (entry["path"].text().empty()) {
      TRY(While(Locate(step.file, entry), Replace(entry, budget, workspace)));
      continue;
    }
    if (!entry["source"].is_null() || !IsEmpty(entry["targets"])) {
      return Fail(ErrorCode::kInvalid, "{}: a replacement has both a path and fields of its own",
                  Locate(step.file, entry));
    }
    const Source source = TRY(directory.Read(entry["path"].text()));
    Node listed = TRY(ReadSettings(source));
    if (!listed.is_list()) listed = Node::List({std::move(listed)});
    for (Node& replacement : listed.items()) {
      TRY(Conform(replacement, "Replacement", source.name));
      TRY(While(Locate(source.name, replacement), Replace(replacement, budget, workspace)));
    }
  }
  return {};
}

}  // namespace flux::kustomize
