#include "internal/source/oci_source.h"

#include "internal/base/log.h"
#include "internal/oci/address.h"
#include "internal/oci/credentials.h"
#include "internal/oci/registry.h"
#include "internal/source/ref_choice.h"

namespace flux::source {
namespace {

using document::Node;

Result<std::optional<oci::Credential>> FindCredential(const Context& context, const Reader& reader,
                                                      const Node& source,
                                                      const oci::Address& address) {
  const Node secret = TRY(reader.SecretOf(source, "secretRef"));
  for (const char* key : {".dockerconfigjson", ".dockercfg"}) {
    const std::string json = SecretValue(secret, key);
    if (json.empty()) continue;
    if (auto credential = TRY(oci::FindInDockerConfig(json, address))) return credential;
  }
  // A Docker configuration that this machine cannot use is no reason not to try a public artifact.
  Result<std::optional<oci::Credential>> local = oci::FindLocalCredential(context, address);
  if (local) return local;
  Log(LogLevel::kWarn, "reading {} without a login: {}", address.ToString(), local.error().message);
  return std::nullopt;
}

// An OCIRepository's registry, with what the source asks of it.
class Artifacts {
 public:
  static Result<Artifacts> Open(const Context& context, const Reader& reader, const Node& source) {
    const Node& spec = source["spec"];
    oci::Access access;
    access.address = TRY(oci::ParseAddress(spec["url"].AsString()));
    access.credential = TRY(FindCredential(context, reader, source, access.address));
    access.insecure = spec["insecure"].AsBool();
    access.proxy_url = TRY(reader.ProxyOf(source));
    const Node certificates = TRY(reader.SecretOf(source, "certSecretRef"));
    const auto either = [&](const char* key, const char* former_key) {
      const std::string value = SecretValue(certificates, key);
      return value.empty() ? SecretValue(certificates, former_key) : value;
    };
    access.ca_pem = either("ca.crt", "caFile");
    access.client_certificate_pem = either("tls.crt", "certFile");
    access.client_key_pem = Secret(either("tls.key", "keyFile"));

    Artifacts artifacts;
    artifacts.registry_ = TRY(reader.open_registry(access));
    const Node& ref = spec["ref"];
    artifacts.ref_ = {ref["digest"].AsString(), ref["semver"].AsString(),
                      ref["semverFilter"].AsString(), ref["tag"].AsString()};
    artifacts.selector_ = {spec["layerSelector"]["mediaType"].AsString(),
                           spec["layerSelector"]["operation"].AsString()};
    return artifacts;
  }

  Artifacts AtDigest(std::string digest) const {
    Artifacts pinned = *this;
    pinned.ref_ = {.digest = std::move(digest)};
    return pinned;
  }

  Result<oci::Resolved> Resolve(const Context& context) const {
    return registry_->Resolve(context.WithTimeout(kProbeTimeout), ref_, selector_);
  }

  Result<Revision> Read(const Context& context) const {
    const oci::Resolved resolved = TRY(Resolve(context));
    Log(LogLevel::kInfo, "reading artifact {}", resolved.revision);
    const std::shared_ptr<const FileView> files = TRY(registry_->Pull(context, resolved));
    return Revision{.files = files, .with_links = files, .id = resolved.revision};
  }

 private:
  std::shared_ptr<oci::Registry> registry_;
  oci::RefChoice ref_;
  oci::LayerSelector selector_;
};

class OciSource final : public RootSource {
 public:
  OciSource(Artifacts artifacts, Followed followed)
      : artifacts_(std::move(artifacts)), followed_(std::move(followed)) {}

  const Followed& followed() const override { return followed_; }
  bool is_reachable_from_here() const override { return true; }

  std::shared_ptr<const RootSource> AfterDelivery(const Revision& /*delivered*/) const override {
    return std::make_shared<OciSource>(*this);
  }

  bool IsAt(std::string_view reported) const override { return reported == followed_.revision->id; }

  // Artifacts have no ancestry. One supersedes another only if the ref now names it.
  Result<bool> Accepts(const Context& context, std::string_view reported) const override {
    if (IsAt(reported)) return true;
    const Result<oci::Resolved> now = artifacts_.Resolve(context);
    if (now) return reported == now->revision;
    TRY(context.Check());
    return Fail(ErrorCode::kUnavailable, "{}", now.error().message);
  }

  std::string DescribeAccepted() const override { return "revision " + followed_.revision->id; }

 private:
  Artifacts artifacts_;
  Followed followed_;  // always has a revision
};

}  // namespace

Result<std::shared_ptr<const RootSource>> OpenOciSource(const Context& context,
                                                        const RootSourceRequest& request,
                                                        WarningLog& /*warnings*/) {
  Artifacts artifacts = TRY(Artifacts::Open(context, request.reader, request.object));
  Followed followed{.description = DescribeFollowed(request.object)};
  followed.revision = TRY(artifacts.Read(context));
  return std::make_shared<OciSource>(std::move(artifacts), std::move(followed));
}

Result<Revision> ReadOciRevision(const Context& context, const Reader& reader, const Node& source) {
  return TRY(Artifacts::Open(context, reader, source)).Read(context);
}

Result<Revision> ReadLiveOciRevision(const Context& context, const Reader& reader,
                                     const Node& source) {
  const Artifacts artifacts = TRY(Artifacts::Open(context, reader, source));
  Result<Revision> current = artifacts.Read(context);
  const std::string& fetched = source["status"]["artifact"]["revision"].AsString();
  if (!FailedWith(current, ErrorCode::kNotFound) || fetched.empty()) return current;
  // The tag has been deleted, but the registry may still have what Flux last fetched.
  return artifacts.AtDigest(fetched.substr(fetched.rfind('@') + 1)).Read(context);
}

}  // namespace flux::source
