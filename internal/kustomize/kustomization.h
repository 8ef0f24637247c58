// Finding and checking a directory's kustomization file.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/file_view.h"
#include "internal/base/result.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {

inline constexpr std::string_view kKustomizationFile = "kustomization.yaml";

// The name of the directory's kustomization file, or "" if it has none. Several are an error.
Result<std::string> FindKustomizationFile(const FileView& files, std::string_view directory);

// What ParseKustomization does after parsing.
Result<Node> CheckKustomization(Node kustomization, std::string_view file);

}  // namespace flux::kustomize
