// The `repository_files` attribute, which holds each file's content or its digest, as
// `repository_files_mode` says.
#pragma once

#include "internal/bootstrap/spec.h"
#include "internal/tf/value.h"

namespace flux::provider {

// The attribute's value for `files`, in the mode that `attributes` choose.
tf::Value ToRepositoryFiles(const tf::Value& attributes, const FileMap& files);
bootstrap::RecordedFiles FromRepositoryFiles(const tf::Value& state);

}  // namespace flux::provider
