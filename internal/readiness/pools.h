// The workers of kustomize-controller and of its shards.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/document/label_selector.h"

namespace flux::readiness {

struct Pool {
  const document::Node* deployment = nullptr;
  std::string name;
  size_t workers = 4;
  document::LabelSelector selector;
  std::string only_namespace;  // empty if it watches them all

  bool Serves(const document::Node& kustomization) const;
};

// One for each of `deployments` that runs kustomize-controller. They point into `deployments`.
std::vector<Pool> PoolsOf(std::span<const document::Node> deployments);

// What to do when `parents` Kustomizations can wait for their children at once.
std::string CureFor(const Pool& pool, size_t parents);

}  // namespace flux::readiness
