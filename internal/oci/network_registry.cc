#include "internal/oci/network_registry.h"

#include <string>
#include <vector>

#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/oci/connection.h"
#include "internal/oci/digest.h"
#include "internal/oci/limits.h"
#include "internal/oci/manifest.h"
#include "internal/oci/tags.h"

namespace flux::oci {
namespace {

// ECR refuses to list more at a time.
constexpr int kTagsPerPage = 1000;

struct FetchedManifest {
  std::string digest;
  ManifestTarget target;
};

// Turns a 404 into `code` and `meaning`.
template <typename T>
Result<T> IfMissing(ErrorCode code, std::string_view meaning, Result<T> result) {
  if (!FailedWith(result, ErrorCode::kNotFound)) return result;
  return Fail(code, "{} ({})", meaning, result.error().message);
}

// The path and query of the next page of a list, or "" after the last page.
Result<std::string> NextPage(const Reply& reply) {
  std::string_view link = reply.response.FindHeader("Link");
  if (link.empty()) return "";
  if (!ConsumePrefix(link, "<") || !link.contains('>')) {
    return Fail(ErrorCode::kFailed, "the list of tags has a malformed Link header");
  }
  // The host is not kept. Behind a proxy, a registry may give a name that only it can reach.
  const Url next = TRY(ResolveReference(reply.url, link.substr(0, link.find('>'))));
  return fmt::format("/{}?{}", TRY(CleanPath(next.path)), next.query);
}

class NetworkRegistry final : public Registry {
 public:
  NetworkRegistry(Access access, std::shared_ptr<http::Client> client,
                  std::shared_ptr<LayerCache> layers)
      : connection_(std::move(access), std::move(client)), layers_(std::move(layers)) {}

  Result<Resolved> Resolve(const Context& context, const RefChoice& ref,
                           const LayerSelector& selector) override {
    return While(fmt::format("reading {}", connection_.address().ToString()),
                 ResolveRef(context, ref, selector));
  }

  Result<std::shared_ptr<const FileView>> Pull(const Context& context,
                                               const Resolved& resolved) override {
    return While(fmt::format("pulling the layer of {} at {}", connection_.address().ToString(),
                             resolved.revision),
                 PullLayer(context, resolved.layer));
  }

 private:
  std::string PathOf(std::string_view kind, std::string_view name) const {
    return fmt::format("/v2/{}/{}/{}", connection_.address().repository, kind, name);
  }

  Result<Reply> GetJson(const Context& context, const std::string& target,
                        std::string_view accept) {
    const http::Request request{.headers = {{"Accept", std::string(accept)}},
                                .max_body_bytes = kMaxManifestBytes};
    return Retry(context, {}, [&] { return connection_.Get(context, target, request); });
  }

  Result<Resolved> ResolveRef(const Context& context, const RefChoice& ref,
                              const LayerSelector& selector);
  Result<std::vector<std::string>> ListTags(const Context& context);
  Result<FetchedManifest> FetchManifest(const Context& context, const std::string& tag_or_digest,
                                        std::string_view layer_media_type);
  Result<std::shared_ptr<const FileView>> PullLayer(const Context& context,
                                                    const Descriptor& layer);
  Result<std::unique_ptr<os::OpenFile>> Download(const Context& context, const Descriptor& layer);

  Connection connection_;
  const std::shared_ptr<LayerCache> layers_;
};

Result<Resolved> NetworkRegistry::ResolveRef(const Context& context, const RefChoice& ref,
                                             const LayerSelector& selector) {
  TRY(CheckRefChoice(ref));
  const std::string& operation = selector.operation;
  if (!operation.empty() && operation != "extract" && operation != "copy") {
    return Fail(ErrorCode::kInvalid, R"(the layer operation must be "extract" or "copy", not {})",
                Quote(operation));
  }
  const bool by_digest = !ref.digest.empty();
  std::string name = ref.tag.empty() ? "latest" : ref.tag;
  if (by_digest) {
    name = ref.digest;
  } else if (!ref.semver.empty()) {
    std::vector<std::string> tags = TRY(ListTags(context));
    name = TRY(ChooseTag(std::move(tags), ref, selector.media_type));
  }

  const FetchedManifest top =
      TRY(IfMissing(ErrorCode::kNotFound,
                    fmt::format("the {} {} does not exist, or the repository does not",
                                by_digest ? "digest" : "tag", Quote(name)),
                    FetchManifest(context, name, selector.media_type)));
  ManifestTarget target = top.target;
  for (int depth = 1; !target.is_layer; ++depth) {
    if (depth > kMaxIndexDepth) {
      return Fail(ErrorCode::kInvalid, "image indexes are nested deeper than the limit of {}",
                  kMaxIndexDepth);
    }
    const std::string child = target.descriptor.digest;
    target =
        TRY(IfMissing(ErrorCode::kInvalid,
                      fmt::format("the image index lists the manifest {}, which is missing", child),
                      FetchManifest(context, child, selector.media_type)))
            .target;
  }
  return Resolved{by_digest ? top.digest : fmt::format("{}@{}", name, top.digest), top.digest,
                  target.descriptor};
}

Result<std::vector<std::string>> NetworkRegistry::ListTags(const Context& context) {
  std::vector<std::string> tags;
  std::string page = fmt::format("{}?n={}", PathOf("tags", "list"), kTagsPerPage);
  for (int pages = 1; !page.empty(); ++pages) {
    const Reply reply = TRY(IfMissing(ErrorCode::kNotFound, "the repository does not exist",
                                      GetJson(context, page, "application/json")));
    for (std::string& tag : TRY(ReadTagPage(reply.response.body))) {
      if (IsTag(tag)) tags.push_back(std::move(tag));
    }
    page = TRY(NextPage(reply));
    if (tags.size() > kMaxTags || (pages == kMaxTagPages && !page.empty())) {
      return Fail(ErrorCode::kInvalid,
                  "the list of tags is longer than the limit of {} tags or {} pages", kMaxTags,
                  kMaxTagPages);
    }
  }
  return tags;
}

Result<FetchedManifest> NetworkRegistry::FetchManifest(const Context& context,
                                                       const std::string& tag_or_digest,
                                                       std::string_view layer_media_type) {
  const Reply reply =
      TRY(GetJson(context, PathOf("manifests", tag_or_digest), kManifestMediaTypes));
  const http::Response& response = reply.response;
  std::string digest = DigestOf(response.body);
  // Flux takes a tag's digest from this header, and then requires a manifest that has it.
  const std::string_view expected = IsDigest(tag_or_digest)
                                        ? std::string_view(tag_or_digest)
                                        : response.FindHeader("Docker-Content-Digest");
  if (IsDigest(expected) && digest != expected) {
    return Fail(ErrorCode::kInvalid, "the manifest {} is corrupt: its bytes have the digest {}",
                expected, digest);
  }
  ManifestTarget target =
      TRY(ReadManifest(response.body, response.FindHeader("Content-Type"), layer_media_type));
  return FetchedManifest{std::move(digest), std::move(target)};
}

Result<std::shared_ptr<const FileView>> NetworkRegistry::PullLayer(const Context& context,
                                                                   const Descriptor& layer) {
  if (!IsDigest(layer.digest)) return Fail(ErrorCode::kInvalid, "it has no SHA-256 digest");
  if (layer.size > kMaxLayerBytes) {
    return Fail(ErrorCode::kInvalid, "it has {} bytes, which is more than the limit of {} MiB",
                layer.size, kMaxLayerBytes >> 20);
  }
  return layers_->Get(context, layer,
                      [&] { return Retry(context, {}, [&] { return Download(context, layer); }); });
}

Result<std::unique_ptr<os::OpenFile>> NetworkRegistry::Download(const Context& context,
                                                                const Descriptor& layer) {
  std::unique_ptr<os::OpenFile> file = TRY(os::OpenFile::Temporary());
  uint64_t received = 0;
  http::Request request{.max_body_bytes = kMaxManifestBytes};  // of a reply that is not the layer
  request.on_body = [&](std::string_view piece) -> Status {
    received += piece.size();
    if (received <= layer.size) return file->Append(piece);
    return Fail(ErrorCode::kInvalid, "it has more than the {} bytes that its manifest says",
                layer.size);
  };
  TRY(IfMissing(ErrorCode::kInvalid, fmt::format("the registry does not have {}", layer.digest),
                connection_.Get(context, PathOf("blobs", layer.digest), request)));
  return file;
}

}  // namespace

std::shared_ptr<Registry> NewNetworkRegistry(Access access, std::shared_ptr<http::Client> client,
                                             std::shared_ptr<LayerCache> layers) {
  return std::make_shared<NetworkRegistry>(std::move(access), std::move(client), std::move(layers));
}

}  // namespace flux::oci
