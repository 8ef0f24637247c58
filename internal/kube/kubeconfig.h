// Reading and merging kubeconfig files.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/kube/object.h"

namespace flux::kube {

// A named cluster, user or context.
struct KubeconfigEntry {
  Node fields;
  std::string file;  // the one that defines it

  // A path written in this entry, as seen from the working directory.
  std::string Locate(std::string_view path) const;
};

struct Kubeconfig {
  using Entries = std::map<std::string, KubeconfigEntry, std::less<>>;

  std::string current_context;
  Entries clusters;
  Entries users;
  Entries contexts;
};

// The first definition of each name wins whole, as does the first current-context. Missing files
// are skipped, but one must exist. Errors never quote a file's values.
Result<Kubeconfig> LoadKubeconfig(std::span<const std::string> paths);

}  // namespace flux::kube
