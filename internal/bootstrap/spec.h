// What the user asked for, and what was done last time. Every value here is known.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/checks/identity.h"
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
  // Git owns kustomization.yaml: it is written only where there is none. See also
  // kustomization_file.h.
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
  bool allow_unreachable_destroy = false;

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

// What a resource knows of its installation, beyond its settings. State from an earlier release, or
// from the Go provider, lacks most of it, and learns it from a live Flux that matches.
struct Provenance {
  checks::Identity identity;
  // As they were last applied. The record's spec has the provider's present ones.
  std::string url;
  std::string branch;
  // The SSH server that we push to, where nothing else pins it.
  std::string push_host_keys;
  // Its live objects have the marks of cluster/prune_labels.h.
  bool is_marked = false;

  // These were there before the resource was, so they are not ours to overwrite or delete.
  bool namespace_is_foreign = false;
  bool kustomization_is_foreign = false;
  bool secret_is_foreign = false;

  // Terraform has dropped all of this, as it does when the provider dies during an apply, and when
  // it replaces a tainted resource. What might be foreign is then taken to be.
  bool was_dropped = false;

  bool IsAt(const manifests::SyncOptions& sync) const {
    return url == sync.url && branch == sync.branch;
  }
};

// A bootstrap as its last successful operation left it.
struct Record {
  Spec spec;
  RecordedFiles files;
  Provenance provenance;
};

// "Kind/namespace/name" to a short digest, for each object that the files build.
using ObjectDigests = std::map<std::string, std::string, std::less<>>;

}  // namespace flux::bootstrap
