// The settings that decide Flux's files.
#pragma once

#include <string>

#include "internal/base/file_view.h"
#include "internal/manifests/options.h"
#include "internal/manifests/paths.h"

namespace flux::manifests {

// Everything that decides gotk-components.yaml.
struct ComponentsSpec {
  std::string version;  // "v2.8.8" or release::kLatest
  bool embedded = false;
  std::string manifests_path;
  ComponentsOptions options;
  std::string sha256;  // see release::Request

  bool operator==(const ComponentsSpec&) const = default;
};

struct FilesSpec {
  ComponentsSpec components;
  SyncOptions sync;
  // The cluster reads Git with no credentials, so the GitRepository needs no Secret.
  bool anonymous = false;
  std::string kustomization_override;
  FileMap additional_files;  // by path below the directory of the generated files
  // The user owns kustomization.yaml in Git, so the provider writes it only where there is none.
  bool keep_kustomization = false;
  // The files are in Git, and the root Kustomization applies them. Otherwise they exist only in
  // memory, and only the provider applies them.
  bool is_self_managed = true;
  // The entries of the kustomization's `patches`, for a Flux that is not self-managed.
  std::vector<document::Node> patches;

  bool has_sync() const { return !sync.kind.empty(); }
  bool operator==(const FilesSpec&) const = default;
};

Result<FilePaths> PathsOf(const FilesSpec& spec);

// The text of kustomization.yaml: the override as it is committed, or else the default.
std::string KustomizationText(const FilesSpec& spec);

// Refuses a `name` that cannot be a key of FilesSpec::additional_files.
Status CheckAdditionalFileName(std::string_view name);

}  // namespace flux::manifests
