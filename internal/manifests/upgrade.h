// What stands between an installed Flux and another release.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/document/node.h"
#include "internal/release/version.h"

namespace flux::manifests {

// The oldest Kubernetes that `flux check` accepts. For a release newer than the provider knows,
// that of the newest known one. A cluster's version often has a vendor's suffix ("-eks-1234"),
// which orders it before the plain version: compare major and minor.
release::Version MinimumKubernetes(const release::Version& flux);

// A live CRD that may hold objects at versions that the target release no longer has.
struct Migration {
  std::string crd;                   // "ocirepositories.source.toolkit.fluxcd.io"
  std::string storage_version;       // the live CRD's: what to store the objects at
  std::vector<std::string> dropped;  // the live versions that the target lacks
};

struct UpgradePlan {
  // To do before the target's CRDs are applied. Includes a CRD whose `storedVersions` are in
  // order but which loses a version, since managed fields may still name that version.
  std::vector<Migration> migrations;
  // CRDs whose present storage version the target lacks. No migration helps: unless this is
  // empty, the change must be refused.
  std::vector<Migration> blockers;
  // The releases to install on the way, in order, that clear `blockers`. Empty if none does, as
  // in a downgrade.
  std::vector<release::Version> stops;
};

// Objects that are not CRDs are ignored on both sides, and so is a CRD on only one side.
UpgradePlan PlanUpgrade(std::span<const document::Node> live,
                        std::span<const document::Node> target);

struct UnservedObject {
  size_t index = 0;            // in `objects`
  std::string served_version;  // what to write instead: "source.toolkit.fluxcd.io/v1"
};

// The objects whose kind one of the `target` CRDs defines, at a version that it does not serve.
std::vector<UnservedObject> FindUnserved(std::span<const document::Node> objects,
                                         std::span<const document::Node> target);

}  // namespace flux::manifests
