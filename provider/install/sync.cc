#include "provider/install/sync.h"

#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/checks/sync_source.h"
#include "internal/git/address.h"
#include "internal/oci/address.h"
#include "internal/oci/registry.h"
#include "provider/common/attribute_names.h"
#include "provider/common/validators.h"

namespace flux::provider {
namespace {

using enum OnImport;
using document::Node;
using manifests::kBucket;
using manifests::kGitRepository;
using manifests::kOciRepository;
using tf::String;
using tf::Value;

const char* KindOfUrl(std::string_view url) {
  return url.starts_with("oci://") ? kOciRepository : kGitRepository;
}

// The error never quotes the URL, which may hold a password.
Status CheckUrl(const std::string& text) {
  if (text.starts_with("oci://")) {
    TRY(oci::ParseAddress(text));
    return {};
  }
  const Url url = TRY(git::ParseAddress(text));
  if (!text.contains("://"))
    return Fail(ErrorCode::kInvalid, "Flux needs the form {}", url.ToString());
  if (!url.password.empty() || (url.scheme != "ssh" && !url.user.empty()))
    return Fail(ErrorCode::kInvalid,
                "it holds a login, which belongs in the Secret that secret_name names");
  return {};
}

// Only the fields that are set.
Field RefField(Node* ref) {
  return Field(
      [ref](const Value& value) {
        *ref = Node();
        for (const auto& [name, text] : value.AsStringMap()) ref->Ensure(name) = text;
        return Status();
      },
      Field(ref).get);
}

// An import stores the kind only where the URL does not give it.
Field KindField(std::string* kind) {
  return Field(Field(kind).set, [kind] { return Value(*kind == kBucket ? kBucket : ""); });
}

Field PathField(std::string* path) {
  return Field(Field(path).set, [path] { return Value(path->empty() ? "./" : *path); });
}

AttributeTable SyncAttributes(manifests::SyncOptions& sync) {
  return {
      {String("url",
              "Where the source is. `oci://` makes an OCIRepository, and `https://`, `http://` and "
              "`ssh://` make a GitRepository. A Bucket has no URL.")
           .Validate(tf::Parses("the URL of an OCI repository or a Git repository", CheckUrl)),
       &sync.url, kStoreUnlessEmpty},
      {String("kind",
              "The kind of source. It is needed only for `Bucket`, whose settings go in "
              "`source_spec`.")
           .Validate(
               tf::OneOf({manifests::kRootSourceKinds.begin(), manifests::kRootSourceKinds.end()})),
       KindField(&sync.kind), kStoreUnlessEmpty},
      {tf::Object("ref",
                  "What to follow. Set one of its attributes. Without it, Flux follows the tag "
                  "`latest` of an OCI repository, or the branch `main` of a Git repository.",
                  {String("branch", "A Git branch."), String("tag", "A tag."),
                   String("semver", "A range of versions. Flux follows the highest tag in it."),
                   String("name", "A full Git ref, such as `refs/heads/main`."),
                   String("commit", "A Git commit."),
                   String("digest", "An OCI digest, such as `sha256:...`.")}),
       RefField(&sync.ref), kStoreUnlessEmpty},
      {String("path", "The directory that Flux syncs.").Default("./").Validate(RepositoryPath()),
       PathField(&sync.path), kStore},
      {String("interval", "How often Flux fetches the source.")
           .Default(FormatDuration(manifests::SyncOptions().interval))
           .Validate(tf::Parses("a duration, such as `90s`", ParseDuration)),
       &sync.interval, kStore},
      {KubernetesName("secret_name",
                      "The Secret that Flux reads the source with: an entry of `secrets`, or a "
                      "Secret that exists. The provider reads the source with it too."),
       &sync.secret_name, kStoreUnlessEmpty},
      {String("provider", "The cloud identity that Flux logs in with.")
           .Validate(tf::OneOf({"aws", "azure", "gcp", "github"})),
       &sync.provider, kStoreUnlessEmpty},
      {tf::Dynamic("source_spec",
                   "A merge patch (RFC 7386) for the root source's `spec`. A `ref` in the patch "
                   "replaces the whole `ref`.")
           .Validate(AnObject()),
       &sync.source_spec, kStore},
      {tf::Dynamic("kustomization_spec",
                   "A merge patch (RFC 7386) for the root Kustomization's `spec`.")
           .Validate(AnObject()),
       &sync.kustomization_spec, kStore},
  };
}

Status CheckRef(const Value& ref, const std::string& kind) {
  if (ref.is_null() || !ref.IsWhollyKnown()) return {};
  if (kind == kBucket) return Fail(ErrorCode::kInvalid, "A Bucket has no ref. Remove sync.ref.");
  const Value::StringMembers fields = ref.AsStringMap();
  const std::vector<std::string> allowed =
      kind == kOciRepository
          ? std::vector<std::string>{"tag", "semver", "digest"}
          : std::vector<std::string>{"branch", "tag", "semver", "name", "commit"};
  std::vector<std::string> names;
  for (const auto& [name, value] : fields) names.push_back(name);
  if (names.size() != 1 || std::ranges::count(allowed, names.front()) == 0) {
    return Fail(ErrorCode::kInvalid,
                "For this {}, sync.ref must set exactly one of {}. It sets {}.", kind,
                Join(allowed, ", "), names.empty() ? "none" : Join(names, " and "));
  }
  if (fields.begin()->second.empty())
    return Fail(ErrorCode::kInvalid, "sync.ref.{} is empty.", names.front());
  if (kind != kOciRepository) return {};
  return While("sync.ref", oci::CheckRefChoice({.digest = ref["digest"].AsString(),
                                                .semver = ref["semver"].AsString(),
                                                .tag = ref["tag"].AsString()}));
}

Status CheckSync(const Value& config) {
  const Value& sync = config[attr::kSync];
  if (!sync.has_value() || sync["url"].is_unknown() || sync["kind"].is_unknown()) return {};
  const std::string& given = sync["kind"].AsString();
  if (sync["url"].is_null() != (given == kBucket)) {
    return Fail(ErrorCode::kInvalid,
                "sync needs either a url, or kind = \"Bucket\" with its endpoint and bucketName in "
                "source_spec.");
  }
  const std::string kind = given == kBucket ? kBucket : KindOfUrl(sync["url"].AsString());
  if (!given.empty() && given != kind)
    return Fail(ErrorCode::kInvalid,
                "sync.kind is {}, but sync.url is that of a source of kind {}.", given, kind);
  TRY(CheckRef(sync["ref"], kind));

  const std::string& secret_name = sync["secret_name"].AsString();
  const Value& entry = config[attr::kSecrets][secret_name];
  if (!entry.has_value() || entry["type"].is_unknown() || !entry["namespace"].is_null()) return {};
  Node secret = cluster::StubOf(cluster::SecretRef("", secret_name));
  secret.Ensure("type") = entry["type"].is_null() ? "Opaque" : entry["type"].AsString();
  return checks::CheckSourceSecret(Node::Map({{"kind", kind}}), secret);
}

}  // namespace

AttributeEntry SyncEntry(manifests::SyncOptions& sync) {
  const auto set = [&sync](const Value& value) -> Status {
    if (value.has_value()) TRY(SetFields(SyncAttributes(sync), value));
    if (!value.has_value()) {
      sync.kind.clear();
    } else if (sync.kind.empty()) {
      sync.kind = KindOfUrl(sync.url);
    }
    return {};
  };
  const auto get = [&sync] {
    return sync.kind.empty() ? Value() : ImportedAttributes(SyncAttributes(sync));
  };
  return {tf::Object(attr::kSync,
                     "The root source and the root Kustomization, which are both named after the "
                     "namespace. Without it, Flux is only installed.",
                     SchemaAttributes(SyncAttributes)),
          Field(set, get), kStore};
}

void ValidateSync(const Value& config, tf::Diagnostics& diagnostics) {
  if (const Status checked = CheckSync(config); !checked)
    diagnostics.AddError(checked.error(), "The sync is not valid", attr::kSync);
}

}  // namespace flux::provider
