// Recognises, from the API, a kustomize-controller whose workers all wait for work that needs one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "internal/base/warning.h"
#include "internal/kube/client.h"

namespace flux::readiness {

class StarvationWatch {
 public:
  explicit StarvationWatch(kube::Client& client) : client_(client) {}

  // Takes a sample, for one request while no Kustomization is checking health. Once the same ones
  // have held every worker for fifteen seconds, names them, the starved children and the cure.
  Result<std::optional<Warning>> Look(const Context& context);

 private:
  kube::Client& client_;
  std::map<kube::ObjectRef, TimePoint> holding_since_;
};

}  // namespace flux::readiness
