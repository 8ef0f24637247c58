#include "internal/kustomize/vars.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/scalar.h"
#include "internal/kustomize/field_path.h"
#include "internal/kustomize/source.h"

namespace flux::kustomize {
namespace {

using Values = std::map<std::string, Node, std::less<>>;

Status TieToObject(const std::string& name, const Node& reference, Resources& resources) {
  const ResourceId wanted{reference["apiVersion"].text().empty() ? Gvk::FromFields(reference)
                                                                 : Gvk::FromObject(reference),
                          reference["name"].text(), reference["namespace"].text()};
  const auto matches = [&](const ResourceId& id) {
    return wanted.ns.empty() ? id.gvk == wanted.gvk && id.name == wanted.name : id.SameAs(wanted);
  };
  bool found = false;
  for (Resource& resource : resources) {
    if (!resource.WasEverNamed(wanted.name) || std::ranges::none_of(resource.AllIds(), matches))
      continue;
    if (std::exchange(found, true))
      return Fail(ErrorCode::kInvalid, "more than one object matches {}", wanted.ToString());
    resource.var_names.push_back(name);
  }
  return {};
}

Result<Node> ReadValue(const std::string& name, const Var& var, const Resources& resources) {
  const auto owner = std::ranges::find_if(resources, [&](const Resource& resource) {
    return std::ranges::find(resource.var_names, name) != resource.var_names.end();
  });
  if (owner == resources.end())
    return Fail(ErrorCode::kInvalid, "the var's objref matches no object");
  // Here "ports[0]" means "ports.0".
  static const RE2 kSubscript(R"(\[(\d+)\](\.|$))");
  std::string path = var.field_path;
  RE2::GlobalReplace(&path, kSubscript, R"(.\1\2)");
  const Node* found = TRY(LookUp(owner->object, TRY(SplitFieldPath(path))));
  if (found == nullptr)
    return Fail(ErrorCode::kInvalid, "{} has no field {}", owner->Id().ToString(), var.field_path);
  if (!IsScalar(*found)) return Node::List();
  if (found->is_null() || found->mark() == Node::Mark::kInferred) return Node(found->text());
  return document::CanonicalScalar(found->type(), found->text(), document::ScalarRules::kYaml12);
}

// A string that is one reference and nothing else takes the value's type. "$$" is one dollar, and a
// reference to anything but a known scalar stays as it is.
Result<Node> Expand(std::string_view text, const Values& values, Budget& budget) {
  const size_t length = text.size();
  const char* last_close = text.data() + (text.rfind(')') + 1);
  std::string expanded;
  while (const auto halves = Cut(text, "$")) {
    expanded += halves->first;
    text = halves->second;
    if (!text.starts_with('(') || text.data() >= last_close) {
      ConsumePrefix(text, "$");
      expanded += '$';
      continue;
    }
    const auto [name, rest] = *Cut(text.substr(1), ")");
    text = rest;
    const auto found = values.find(name);
    if (found == values.end() || !IsScalar(found->second)) {
      expanded += fmt::format("$({})", name);
      continue;
    }
    TRY(budget.Spend(found->second));
    if (name.size() + 3 == length) return found->second;
    expanded += found->second.text();
  }
  return Node(expanded.append(text));
}

bool IsText(const Node& node) { return node.is_string() || node.mark() == Node::Mark::kInferred; }

Status ExpandField(Resource& resource, Node& field, const Values& values, Budget& budget) {
  const auto expand = [&](Node& node) -> Status {
    if (!IsText(node) || (node.mark() == Node::Mark::kPlain && !node.text().contains('$')))
      return {};
    // The result loses any quotes.
    Node expanded = TRY(Expand(node.text(), values, budget));
    node.set_mark(Node::Mark::kNone);
    resource.Assign(node, std::move(expanded));
    return {};
  };
  for (Node& item : field.items()) {
    if (!IsText(item))
      return Fail(ErrorCode::kInvalid, "an item is {}, not a string", DescribeType(item));
    TRY(expand(item));
  }
  for (Node::Member& member : field.members()) TRY(expand(member.value));
  return expand(field);
}

}  // namespace

Status MergeVars(Vars& vars, const Vars& more) {
  for (const auto& [name, var] : more) {
    if (const auto [first, added] = vars.emplace(name, var); !added) {
      return Fail(ErrorCode::kInvalid, "{}: the var {} is already declared at {}", var.location,
                  name, first->second.location);
    }
  }
  return {};
}

Status DeclareVars(const Node& list, std::string_view file, Resources& resources, Vars& vars) {
  for (const Node& item : list.items()) {
    const std::string& name = item["name"].text();
    const std::string& path = item["fieldref"]["fieldPath"].text();
    const Var var{path.empty() ? "metadata.name" : path, Locate(file, item)};
    TRY(While(fmt::format("{}: var {}", var.location, name),
              TieToObject(name, item["objref"], resources)));
    TRY(MergeVars(vars, {{name, var}}));
  }
  return {};
}

Status ExpandVars(const Vars& vars, const FieldSpecs& fields, Budget& budget,
                  Resources& resources) {
  if (vars.empty()) return {};
  Values values;
  for (const auto& [name, var] : vars) {
    values[name] =
        TRY(While(fmt::format("{}: var {}", var.location, name), ReadValue(name, var, resources)));
  }
  for (Resource& resource : resources) {
    TRY(resource.Blame(VisitFields(resource.object, fields, Leaf::kNothing, [&](Node& field) {
      return ExpandField(resource, field, values, budget);
    })));
  }
  Tidy(resources);
  return {};
}

}  // namespace flux::kustomize
