// A repository in an OCI registry, read as Flux's source-controller reads an OCIRepository.
//
// A tag or a digest names a manifest, which lists layers. One layer, a tar.gz, holds the artifact's
// files. A digest is "sha256:" and 64 hex digits, the hash of a manifest's or a layer's bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/oci/address.h"
#include "internal/oci/credentials.h"

namespace flux::oci {

// How to reach a repository. HTTPS is always tried first. Plain HTTP is tried next if `insecure` is
// set, or if the host is a loopback or RFC 1918 address. A credential is sent over plain HTTP only
// if `insecure` is set or the host is loopback.
struct Access {
  Address address;
  std::optional<Credential> credential;
  // Also trusts any certificate, unless `ca_pem` or a client certificate is set.
  bool insecure = false;
  std::string ca_pem;  // added to the machine's roots
  std::string client_certificate_pem;
  Secret client_key_pem;
  Secret proxy_url;  // empty: the environment's

  bool operator==(const Access&) const = default;
};

// An OCIRepository's spec.ref. The first that is set of `digest`, `semver` and `tag` applies. With
// none, the tag is "latest".
struct RefChoice {
  std::string digest;
  std::string semver;
  std::string semver_filter;  // a regular expression that a tag must contain, for `semver`
  std::string tag;
};

// kInvalid if the choice that applies is malformed. Resolve() checks this too.
Status CheckRefChoice(const RefChoice& ref);

// An OCIRepository's spec.layerSelector.
struct LayerSelector {
  std::string media_type;  // the first layer of this type; empty for the first of any type
  // "extract" (or empty) or "copy". Both give the same files here, but source-controller applies
  // ignore rules only after "extract".
  std::string operation;
};

// A manifest's reference to a layer or to another manifest.
struct Descriptor {
  std::string media_type;
  std::string digest;
  uint64_t size = 0;

  bool operator==(const Descriptor&) const = default;
};

struct Resolved {
  // As in an OCIRepository's status: "tag@sha256:...", or "sha256:..." if a digest was chosen.
  std::string revision;
  // The digest in `revision`. For an image index it is the index's own, though the layer comes from
  // the index's manifest for linux/amd64.
  std::string manifest_digest;
  Descriptor layer;

  bool operator==(const Resolved&) const = default;
};

// Safe to share between threads. Calls retry what may clear by itself, and their errors name the
// repository. The codes that callers can branch on are:
//   kNotFound         There is no such repository, tag or digest, or no tag is in the range.
//   kUnauthenticated  A login is needed, or was refused. Many registries also answer so for a
//                     repository that does not exist.
//   kForbidden        The registry answered 403.
//   kUnavailable      The registry cannot be reached, or keeps answering 429 or 5xx.
//   kInvalid          The arguments are malformed, or the artifact is corrupt, lacks the layer, or
//                     is past a limit in limits.h.
// An untrusted certificate or an unsafe redirect is kFailed. See http::Client for kProxyRefused.
class Registry {
 public:
  virtual ~Registry() = default;

  // What `ref` names now. Fetches no layer. A tag or a digest costs one request, and one more for a
  // Basic challenge or two more for a Bearer challenge the first time.
  virtual Result<Resolved> Resolve(const Context& context, const RefChoice& ref,
                                   const LayerSelector& selector) = 0;

  // The layer's files, without its symbolic links and with no ignore rules applied. Makes no
  // request for a layer that is in the cache. The view is never null, keeps its content on disk,
  // and may outlive the Registry.
  virtual Result<std::shared_ptr<const FileView>> Pull(const Context& context,
                                                       const Resolved& resolved) = 0;
};

}  // namespace flux::oci
