// The JSON documents that a registry serves. Every error is kInvalid.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/oci/registry.h"

namespace flux::oci {

// The Accept header of a request for a manifest. Without it, a registry may answer 404.
inline constexpr std::string_view kManifestMediaTypes =
    "application/vnd.oci.image.manifest.v1+json,application/vnd.oci.image.index.v1+json,"
    "application/vnd.docker.distribution.manifest.v2+json,"
    "application/vnd.docker.distribution.manifest.list.v2+json";

// What to read after a manifest.
struct ManifestTarget {
  Descriptor descriptor;  // its digest is well formed
  bool is_layer = true;   // otherwise it is another manifest
};

// The layer that `layer_media_type` selects (see LayerSelector). For an image index, the first of
// its manifests that is for linux/amd64 or names no platform, as in source-controller on any
// machine. `content_type` is the reply's, and tells the two apart.
Result<ManifestTarget> ReadManifest(std::string_view json, std::string_view content_type,
                                    std::string_view layer_media_type);

// The tags of one page of a tag list, in order.
Result<std::vector<std::string>> ReadTagPage(std::string_view json);

}  // namespace flux::oci
