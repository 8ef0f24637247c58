// Reading the `prerequisites` of a resource: objects that must exist before Flux's controllers can
// start, such as a CNI.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::manifests {

// The objects of each YAML stream, in the order of the streams.
using Prerequisites = std::vector<std::vector<document::Node>>;

// A List stands for its items. kInvalid, naming the stream and the line, for text that is not YAML,
// for an object with no apiVersion, kind or name, and for an object that appears twice.
Result<Prerequisites> ParsePrerequisites(std::span<const std::string> streams);

}  // namespace flux::manifests
