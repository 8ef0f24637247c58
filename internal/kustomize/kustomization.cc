#include "internal/kustomize/kustomization.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "internal/base/strings.h"
#include "internal/kustomize/build.h"
#include "internal/kustomize/limits.h"
#include "internal/kustomize/shapes.h"
#include "internal/kustomize/source.h"

namespace flux::kustomize {
namespace {

Status CheckTypeAndFeatures(const Node& kustomization, std::string_view file) {
  for (const std::string_view field :
       {"helmCharts", "helmChartInflationGenerator", "openapi", "crds", "validators"}) {
    if (IsEmpty(kustomization[field])) continue;
    return Fail(ErrorCode::kInvalid, "{}: {} is not supported", Locate(file, kustomization[field]),
                field);
  }
  const Node& kind = kustomization["kind"];
  const bool component = kind.text() == "Component";
  if (!component && !kind.text().empty() && kind.text() != "Kustomization") {
    return Fail(ErrorCode::kInvalid, "{}: kind must be Kustomization or Component, not {}",
                Locate(file, kind), Quote(kind.text()));
  }
  const Node& version = kustomization["apiVersion"];
  const std::string wanted =
      fmt::format("kustomize.config.k8s.io/{}", component ? "v1alpha1" : "v1beta1");
  if (!version.text().empty() && version.text() != wanted) {
    return Fail(ErrorCode::kInvalid, "{}: apiVersion must be {}, not {}", Locate(file, version),
                wanted, Quote(version.text()));
  }
  return {};
}

bool SetsSomething(const Node::Member& field) {
  if (field.key == "apiVersion" || field.key == "kind") return false;
  // An empty list counts, except under a name that kustomize folds into another.
  if (field.key == "bases" || field.key == "imageTags") return !IsEmpty(field.value);
  return !field.value.is_string() || !field.value.text().empty();
}

Status ListManifests(const FileView& files, std::string_view top, const std::string& below,
                     size_t depth, Node& found) {
  const std::string directory = JoinPath(top, below);
  if (depth > kMaxIncludeDepth) {
    return Fail(ErrorCode::kInvalid, "{}: directories are nested more than {} deep", directory,
                kMaxIncludeDepth);
  }
  for (const std::string& name : TRY(files.List(directory))) {
    const std::string path = JoinPath(directory, name);
    const std::string relative = JoinPath(below, name);
    if (TRY(files.Stat(path)) != FileView::Kind::kDirectory) {
      if (name.ends_with(".yaml") || name.ends_with(".yml")) found.Append("./" + relative);
    } else if (!TRY(FindKustomizationFile(files, path)).empty()) {
      found.Append("./" + relative);
    } else {
      TRY(ListManifests(files, top, relative, depth + 1, found));
    }
  }
  return {};
}

Result<Node> ParseLeniently(const Source& source) {
  Node kustomization = TRY(ReadSettings(source));
  TRY(Conform(kustomization, "LenientKustomization", source.name));
  // Schemas change how the lists of custom kinds merge, but not which objects there are.
  kustomization.Erase("openapi");
  kustomization.Erase("crds");
  if (kustomization["resources"].is_null()) kustomization.Ensure("resources") = Node::List();
  return CheckKustomization(std::move(kustomization), source.name);
}

}  // namespace

Result<std::string> FindKustomizationFile(const FileView& files, std::string_view directory) {
  std::string found;
  for (const std::string_view name :
       {kKustomizationFile, {"kustomization.yml"}, {"Kustomization"}}) {
    const std::string path = JoinPath(directory, name);
    if (TRY(files.Stat(path)) != FileView::Kind::kFile) continue;
    if (!found.empty()) {
      return Fail(ErrorCode::kInvalid, "{}: the directory also has {}; keep one of them", path,
                  found);
    }
    found = name;
  }
  return found;
}

Result<Node> CheckKustomization(Node kustomization, std::string_view file) {
  TRY(Conform(kustomization, "Kustomization", file));
  TRY(CheckTypeAndFeatures(kustomization, file));
  if (std::ranges::none_of(kustomization.members(), SetsSomething)) {
    return Fail(ErrorCode::kInvalid, "{}:1: the kustomization is empty", file);
  }
  return kustomization;
}

Result<Node> ParseKustomization(std::string_view text, std::string_view name) {
  const Source source{std::string(name), std::string(text)};
  return CheckKustomization(TRY(ReadSettings(source)), name);
}

Result<Node> LoadKustomization(const FileView& files, std::string_view directory) {
  if (const std::string name = TRY(FindKustomizationFile(files, directory)); !name.empty()) {
    const std::string path = JoinPath(directory, name);
    return ParseLeniently({path, TRY(files.Read(path))});
  }
  Node resources = Node::List();
  TRY(ListManifests(files, directory, "", 0, resources));
  return Node::Map({{"apiVersion", "kustomize.config.k8s.io/v1beta1"},
                    {"kind", "Kustomization"},
                    {"resources", std::move(resources)}});
}

std::string Dedent(std::string_view text) {
  const std::string unix_text = ReplaceAll(WithoutBom(text), "\r\n", "\n");
  std::vector<std::string_view> lines = Split(unix_text, '\n');
  std::optional<std::string_view> margin;
  for (const std::string_view line : lines) {
    if (Trim(line).empty()) continue;
    const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
    margin = indent.substr(
        0, std::ranges::mismatch(indent, margin.value_or(indent)).in1 - indent.begin());
  }
  for (std::string_view& line : lines) {
    if (!ConsumePrefix(line, margin.value_or(""))) line = "";
  }
  return Join(lines, "\n");
}

std::string CleanKustomization(std::string_view text) {
  std::string clean = Dedent(text);
  const Result<Node> meant = ReadSettings({.text = clean});
  const Result<Node> read = ReadSettings({.text = std::string(text)});
  return !meant || (read && *read == *meant) ? std::string(text) : clean;
}

}  // namespace flux::kustomize
