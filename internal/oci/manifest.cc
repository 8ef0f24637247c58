#include "internal/oci/manifest.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/oci/digest.h"
#include "internal/oci/limits.h"

namespace flux::oci {
namespace {

using document::Node;

Result<Node> ParseObject(std::string_view what, std::string_view json) {
  // A tree takes far more memory than its text. Every value but the first follows one of these.
  const size_t values =
      std::ranges::count_if(json, [](char c) { return c == ',' || c == '[' || c == '{'; });
  if (values > kMaxJsonValues) {
    return Fail(ErrorCode::kInvalid, "{} has more than the limit of {} values", what,
                kMaxJsonValues);
  }
  Node object = TRY(While(fmt::format("reading {}", what), document::ParseJson(json)));
  if (!object.is_map()) return Fail(ErrorCode::kInvalid, "{} is not a JSON object", what);
  return object;
}

Result<ManifestTarget> TargetOf(const Node& node, bool is_layer) {
  const std::string& digest = node["digest"].AsString();
  const int64_t size = node["size"].AsInt(-1);
  if (!IsDigest(digest) || size < 0) {
    return Fail(ErrorCode::kInvalid, "the manifest lists a {} without a SHA-256 digest and a size",
                is_layer ? "layer" : "manifest");
  }
  return ManifestTarget{{node["mediaType"].AsString(), digest, static_cast<uint64_t>(size)},
                        is_layer};
}

Result<ManifestTarget> SelectManifest(const Node& index) {
  for (const Node& child : index["manifests"].items()) {
    const Node& platform = child["platform"];
    if (platform.is_null() ||
        (platform["os"].AsString() == "linux" && platform["architecture"].AsString() == "amd64")) {
      return TargetOf(child, /*is_layer=*/false);
    }
  }
  return Fail(ErrorCode::kInvalid,
              "it is an image index with no manifest for linux/amd64, which is the one Flux reads");
}

Result<ManifestTarget> SelectLayer(const Node& manifest, std::string_view media_type) {
  std::vector<std::string> others;
  for (const Node& layer : manifest["layers"].items()) {
    const std::string& type = layer["mediaType"].AsString();
    if (media_type.empty() || type == media_type) return TargetOf(layer, /*is_layer=*/true);
    others.push_back(Quote(type.substr(0, 255)));
  }
  if (others.empty()) return Fail(ErrorCode::kInvalid, "the artifact has no layer");
  return Fail(ErrorCode::kInvalid, "the artifact has no layer of media type {}. It has:\n{}",
              Quote(media_type), Bullets(others));
}

}  // namespace

Result<ManifestTarget> ReadManifest(std::string_view json, std::string_view content_type,
                                    std::string_view layer_media_type) {
  const Node manifest = TRY(ParseObject("the manifest", json));
  if (content_type == "application/vnd.oci.image.index.v1+json" ||
      content_type == "application/vnd.docker.distribution.manifest.list.v2+json") {
    return SelectManifest(manifest);
  }
  if (manifest["schemaVersion"].AsInt() == 1) {
    return Fail(ErrorCode::kInvalid, "the manifest has Docker's schema 1, which Flux cannot read");
  }
  return SelectLayer(manifest, layer_media_type);
}

Result<std::vector<std::string>> ReadTagPage(std::string_view json) {
  const Node page = TRY(ParseObject("the list of tags", json));
  std::vector<std::string> tags;
  for (const Node& tag : page["tags"].items()) tags.push_back(tag.AsString());
  return tags;
}

}  // namespace flux::oci
