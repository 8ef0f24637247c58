#include "internal/forecast/input_digest.h"

#include <set>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/forecast/path_build.h"
#include "internal/kustomize/kustomization.h"

namespace flux::forecast {
namespace {

using document::Node;

// Collects every string that could be a path. The kustomization may have fields that the kustomize
// engine does not know, so every field counts.
void CollectPossiblePaths(const Node& node, std::vector<std::string>& paths) {
  if (const std::string& text = node.AsString(); !text.empty() && !text.contains('\n')) {
    paths.push_back(text.substr(text.find('=') + 1));  // a generator's file may be "key=path"
  }
  for (const Node& item : node.items()) CollectPossiblePaths(item, paths);
  for (const Node::Member& member : node.members()) CollectPossiblePaths(member.value, paths);
}

class Digester {
 public:
  Digester(const Context& context, const Artifact& artifact, std::string_view skipped)
      : context_(context), artifact_(artifact), skipped_(skipped) {}

  // Adds the file or directory `reference`, which is relative to `directory`.
  Status Add(std::string_view directory, std::string_view reference) {
    TRY(context_.Check());
    const Result<std::string> path = CleanPath(fmt::format("{}/{}", directory, reference));
    if (!path || *path == skipped_ || !seen_.insert(*path).second) return {};
    if (const std::string mount = TRY(artifact_.MountAt(*path)); !mount.empty()) {
      Hash(reference, mount);
      return {};
    }
    const FileView::Kind kind = TRY(artifact_.Stat(*path));
    if (kind == FileView::Kind::kDirectory) return AddDirectory(*path);
    if (kind == FileView::Kind::kMissing) return {};
    const std::string content = TRY(artifact_.Read(*path));
    Hash(reference, content);
    // The configuration of a transformer or a generator names files too.
    return content.contains("builtin") ? AddPathsNamedIn(content, directory) : Status();
  }

  std::string Digest() const { return HexEncode(digest_); }

 private:
  void Hash(std::string_view name, std::string_view content) {
    digest_ = Sha256(fmt::format("{}{}{}", digest_, Sha256(name), content));
  }

  Status AddDirectory(const std::string& directory) {
    const std::string file = kustomize::FindKustomizationFile(artifact_, directory).value_or("");
    if (!file.empty()) {
      const std::string content = TRY(artifact_.Read(JoinPath(directory, file)));
      Hash(file, content);
      return AddPathsNamedIn(content, directory);
    }
    for (const std::string& name : TRY(artifact_.List(directory))) {
      if (name.ends_with(".yaml") || name.ends_with(".yml") || name == "Kustomization" ||
          artifact_.Stat(JoinPath(directory, name)) != FileView::Kind::kFile) {
        TRY(Add(directory, name));
      }
    }
    return {};
  }

  Status AddPathsNamedIn(std::string_view yaml, std::string_view directory) {
    const Result<std::vector<Node>> documents = document::ParseYaml(
        yaml, "", {.duplicate_keys = document::YamlOptions::Duplicates::kLastWins});
    if (!documents) return {};  // Flux cannot read it either
    std::vector<std::string> paths;
    for (const Node& document : *documents) CollectPossiblePaths(document, paths);
    for (const std::string& path : paths) TRY(Add(directory, path));
    return {};
  }

  const Context& context_;
  const Artifact& artifact_;
  std::string_view skipped_;
  std::set<std::string> seen_;
  std::string digest_;
};

}  // namespace

Result<std::string> DigestInputFiles(const Context& context, const Artifact& artifact,
                                     const Node& kustomization, std::string_view skipped) {
  const std::string path = PathOf(kustomization).value_or("");
  Digester digester(context, artifact, skipped.empty() ? "/" : skipped);
  TRY(digester.Add(path, "."));
  for (const Node& component : kustomization["spec"]["components"].items()) {
    TRY(digester.Add(path, component.AsString()));
  }
  return digester.Digest();
}

}  // namespace flux::forecast
