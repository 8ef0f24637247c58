// The files of a layer.
#pragma once

#include <memory>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/os/open_file.h"

namespace flux::oci {

// Unpacks a tar.gz as source-controller does: a symbolic link is skipped, a hard link becomes an
// empty file, and the last entry with a path wins. The content goes to one temporary file, and only
// the paths stay in memory. kInvalid for an archive that source-controller refuses, or one past a
// limit; the message calls the archive "it".
Result<std::shared_ptr<const FileView>> UnpackLayer(const Context& context,
                                                    const os::OpenFile& archive);

}  // namespace flux::oci
