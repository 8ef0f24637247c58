// One operation on one resource, and the outside world as it sees it.
#pragma once

#include <memory>

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/cluster/access.h"
#include "internal/forecast/flux_build.h"
#include "internal/kube/client.h"
#include "internal/kube/object.h"
#include "internal/manifests/flux_files.h"
#include "internal/readiness/poller.h"
#include "internal/source/git_settings.h"
#include "internal/source/reader.h"

namespace flux::lifecycle {

using cluster::LiveObjects;
using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

struct Environment {
  std::shared_ptr<kube::Client> cluster;
  readiness::PollSettings polling;
  source::GitSettings git;  // empty for a resource whose Flux is not self-managed
  source::OpenRemote open_remote;
  source::OpenRegistry open_registry;
  manifests::BuildInputs build_inputs;
};

// A function that takes an Operation refuses a change with kInvalid. Any other code means that it
// could not find something out, or could not finish.
struct Operation {
  Context context;
  const Environment& environment;
  WarningLog& warnings;

  Operation Under(const Context& other) const { return {other, environment, warnings}; }
  // For tidying up after a failure. The result has a few seconds of its own, even if this operation
  // has timed out or was cancelled.
  Operation ForCleanUp() const {
    return Under(context.WithStop({}).WithGrace(std::chrono::seconds(3)));
  }

  kube::Client& cluster() const { return *environment.cluster; }
  operator cluster::Connection() const {
    return {context, cluster(), environment.polling, warnings};
  }
  const manifests::BuildInputs& build_inputs() const { return environment.build_inputs; }
  forecast::BuildContext build_context() const {
    return {context, build_inputs().remote_resources.get()};
  }
};

}  // namespace flux::lifecycle
