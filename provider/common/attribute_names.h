// The attributes that code reads by name, because it needs what a spec does not have: a value that
// is unknown or null, or a computed one. An attribute that only sets a field needs no constant.
#pragma once

namespace flux::provider::attr {

inline constexpr const char* kAdditionalFiles = "additional_files";
inline constexpr const char* kAllowUnreachableDestroy = "allow_unreachable_destroy";
inline constexpr const char* kChanges = "changes";
inline constexpr const char* kConfigMaps = "config_maps";
inline constexpr const char* kDrift = "drift";
inline constexpr const char* kEmbeddedManifests = "embedded_manifests";
inline constexpr const char* kGitMode = "git_mode";
inline constexpr const char* kId = "id";
inline constexpr const char* kImagePullSecret = "image_pull_secret";
inline constexpr const char* kKubernetes = "kubernetes";
inline constexpr const char* kKustomizationOverride = "kustomization_override";
inline constexpr const char* kManifestsPath = "manifests_path";
inline constexpr const char* kManifestsSha256 = "manifests_sha256";
inline constexpr const char* kNamespace = "namespace";
inline constexpr const char* kObjects = "objects";
inline constexpr const char* kPatches = "patches";
inline constexpr const char* kPath = "path";
inline constexpr const char* kPrerequisites = "prerequisites";
inline constexpr const char* kRegistryCredentials = "registry_credentials";
inline constexpr const char* kRegistryCredentialsWo = "registry_credentials_wo";
inline constexpr const char* kRegistryCredentialsWoVersion = "registry_credentials_wo_version";
inline constexpr const char* kRepositoryFiles = "repository_files";
inline constexpr const char* kRepositoryFilesMode = "repository_files_mode";
inline constexpr const char* kSecrets = "secrets";
inline constexpr const char* kSync = "sync";
inline constexpr const char* kTimeouts = "timeouts";
inline constexpr const char* kVersion = "version";

}  // namespace flux::provider::attr
