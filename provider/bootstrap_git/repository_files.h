// The `repository_files` attribute, which holds each file's content or its digest, as
// `repository_files_mode` says.
#pragma once

#include "internal/manifests/file_record.h"
#include "internal/tf/value.h"

namespace flux::provider {

// The attribute's value for `files`, in the mode that `attributes` choose.
tf::Value ToRepositoryFiles(const tf::Value& attributes, const FileMap& files);
manifests::RecordedFiles FromRepositoryFiles(const tf::Value& state);

}  // namespace flux::provider
