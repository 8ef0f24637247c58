// What the user asked for, and what was done last time. Every value here is known.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/manifests/options.h"

namespace flux::bootstrap {

// Everything that decides gotk-components.yaml.
struct ComponentsSpec {
  std::string version;  // "v2.8.8" or release::kLatest
  bool embedded = false;
  std::string manifests_path;
  manifests::ComponentsOptions options;

  bool operator==(const ComponentsSpec&) const = default;
};

// Everything that decides the files in Git.
struct FilesSpec {
  ComponentsSpec components;
  manifests::SyncOptions sync;
  // The cluster reads Git with no credentials, so the GitRepository needs no Secret.
  bool anonymous = false;
  std::string kustomization_override;
  FileMap additional_files;  // by path below the directory of the generated files
  // Git owns kustomization.yaml: it is written only where there is none.
  bool keep_kustomization = false;
};

enum class WaitFor : uint8_t { kNone, kSync, kTree };

struct Spec {
  FilesSpec files;
  bool manage_source_secret = true;
  bool manage_pull_secret = false;
  // Empty when it is write-only and this operation is not given it.
  Secret registry_credentials;
  bool read_only = false;  // Git is never written
  WaitFor wait_for = WaitFor::kSync;
  bool allow_prune = false;
  bool allow_downgrade = false;

  bool keep_namespace = false;
  bool delete_git_manifests = true;
  bool prune_on_destroy = false;

  const std::string& namespace_name() const { return files.sync.namespace_name; }
  // The standard ones and the extra ones.
  manifests::StringSet Components() const {
    const manifests::ComponentsOptions& options = files.components.options;
    manifests::StringSet names = options.components;
    names.insert(options.components_extra.begin(), options.components_extra.end());
    return names;
  }
};

struct RecordedFile {
  std::string digest;  // see FileDigest()
  std::optional<std::string> content;
};
// The files that a bootstrap owns, by path in the repository.
using RecordedFiles = std::map<std::string, RecordedFile, std::less<>>;

// A bootstrap as its last successful operation left it.
struct Record {
  Spec spec;
  RecordedFiles files;
  // The namespace was there before Flux was, so it is not ours to delete.
  bool namespace_is_foreign = false;
};

// "Kind/namespace/name" to a short digest, for each object that the files build.
using ObjectDigests = std::map<std::string, std::string, std::less<>>;

}  // namespace flux::bootstrap
