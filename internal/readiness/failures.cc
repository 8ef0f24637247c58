#include "internal/readiness/failures.h"

#include <array>
#include <string>

#include "internal/base/strings.h"

namespace flux::readiness {
namespace {

// Flux gives one reason to many causes, so the words of the libraries beneath it have to decide.
struct Sign {
  std::string_view reason;  // empty for any
  std::string_view words;   // in lower case; empty for any
  Cause cause;
};

// The first that matches counts.
constexpr auto kSigns = std::to_array<Sign>({
    // These two quote the state of other objects, which may change.
    {"HealthCheckFailed", "", Cause::kUnknown},
    {"DependencyNotReady", "", Cause::kUnknown},

    {"", "dial tcp", Cause::kNetwork},
    {"", "no such host", Cause::kNetwork},
    {"", "could not resolve host", Cause::kNetwork},
    {"", "failed to connect", Cause::kNetwork},
    {"", "connection refused", Cause::kNetwork},
    {"", "connection reset", Cause::kNetwork},
    {"", "network is unreachable", Cause::kNetwork},
    {"", "i/o timeout", Cause::kNetwork},
    {"", "handshake timeout", Cause::kNetwork},
    {"", "timed out", Cause::kNetwork},
    {"", "deadline exceeded", Cause::kNetwork},
    {"", "toomanyrequests", Cause::kNetwork},
    {"", "status code: 5", Cause::kNetwork},
    {"", "status code: 429", Cause::kNetwork},
    {"", "status code 5", Cause::kNetwork},
    {"", "status code 429", Cause::kNetwork},
    {"", "the server is currently unable", Cause::kNetwork},
    {"", "etcdserver:", Cause::kNetwork},

    {"AuthenticationFailed", "not found", Cause::kMissingInput},
    {"AuthenticationFailed", "access token", Cause::kMissingInput},
    {"AuthenticationFailed", "failed to get credential", Cause::kMissingInput},
    {"AuthenticationFailed", "", Cause::kCredentials},
    {"GitOperationFailed", "authentication required", Cause::kCredentials},
    {"GitOperationFailed", "authorization failed", Cause::kCredentials},
    {"GitOperationFailed", "unable to authenticate", Cause::kCredentials},
    {"GitOperationFailed", "repository not found", Cause::kCredentials},
    {"GitOperationFailed", "knownhosts:", Cause::kCredentials},
    {"GitOperationFailed", "x509:", Cause::kCredentials},
    {"GitOperationFailed", "couldn't find remote ref", Cause::kMissingRef},
    {"GitOperationFailed", "reference not found", Cause::kMissingRef},
    {"GitOperationFailed", "unable to resolve", Cause::kMissingRef},
    {"GitOperationFailed", "no match found for semver", Cause::kMissingRef},
    {"GitOperationFailed", "sparse checkout", Cause::kContent},
    {"OCIArtifactPullFailed", "unauthorized", Cause::kCredentials},
    {"OCIArtifactPullFailed", "denied", Cause::kCredentials},
    {"OCIArtifactPullFailed", "forbidden", Cause::kCredentials},
    {"OCIArtifactPullFailed", "x509:", Cause::kCredentials},
    {"OCIArtifactPullFailed", "manifest_unknown", Cause::kMissingRef},
    {"OCIArtifactPullFailed", "name_unknown", Cause::kMissingRef},
    {"OCIArtifactPullFailed", "not_found", Cause::kMissingRef},
    {"OCIArtifactPullFailed", "404 not found", Cause::kMissingRef},
    {"ReadOperationFailed", "unauthorized", Cause::kCredentials},
    {"ReadOperationFailed", "denied", Cause::kCredentials},
    {"ReadOperationFailed", "name_unknown", Cause::kMissingRef},
    {"ReadOperationFailed", "no match found for semver", Cause::kMissingRef},
    {"OCIArtifactLayerOperationFailed", "failed to find layer", Cause::kContent},
    {"OCIArtifactLayerOperationFailed", "failed to extract", Cause::kContent},
    {"VerificationError", "secrets \"", Cause::kMissingInput},
    {"VerificationError", "no matching signatures", Cause::kSignature},
    {"VerificationError", "no signatures found", Cause::kSignature},
    {"BucketOperationFailed", "access denied", Cause::kCredentials},
    {"BucketOperationFailed", "does not match the signature", Cause::kCredentials},
    {"BucketOperationFailed", "does not exist in our records", Cause::kCredentials},
    {"BucketOperationFailed", "' not found", Cause::kMissingRef},
    {"InvalidCommitSignature", "", Cause::kContent},
    {"InvalidTagSignature", "", Cause::kContent},

    {"ArtifactFailed", "kustomization path not found", Cause::kContent},
    {"BuildFailed", "substitute from", Cause::kMissingInput},
    {"BuildFailed", "variable not set", Cause::kMissingInput},
    {"BuildFailed", "decrypt", Cause::kMissingInput},
    {"BuildFailed", "\" not found", Cause::kMissingInput},
    {"BuildFailed", "git fetch", Cause::kUnknown},  // a remote base, in git's many words
    {"BuildFailed", "", Cause::kContent},
    {"ReconciliationFailed", "dry-run failed (invalid)", Cause::kRejected},
    {"ReconciliationFailed", "failed to create typed patch object", Cause::kRejected},
    {"ReconciliationFailed", "namespace not specified", Cause::kContent},
});

}  // namespace

Cause CauseOf(std::string_view reason, std::string_view message) {
  const std::string lower = ToLower(message);
  for (const Sign& sign : kSigns) {
    if ((sign.reason.empty() || sign.reason == reason) && lower.contains(sign.words)) {
      return sign.cause;
    }
  }
  return Cause::kUnknown;
}

std::optional<Duration> PatienceFor(Cause cause) {
  using std::chrono::seconds;
  switch (cause) {
    case Cause::kContent:
    case Cause::kRejected:
      return seconds(1);
    case Cause::kMissingRef:
      return seconds(3);
    case Cause::kCredentials:
    case Cause::kSignature:
      return seconds(15);
    case Cause::kMissingInput:
    case Cause::kUnknown:
    case Cause::kNetwork:
      break;
  }
  return std::nullopt;
}

}  // namespace flux::readiness
