// The outside world, as an operation sees it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "internal/base/warning.h"
#include "internal/cluster/access.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"
#include "internal/kube/client.h"
#include "internal/kustomize/build.h"
#include "internal/kustomize/remote.h"
#include "internal/readiness/poller.h"
#include "internal/release/source.h"

namespace flux::bootstrap {

using cluster::LiveObjects;
using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

struct GitSettings {
  git::Access push;
  // What the cluster reads the repository with, where that differs from `push`.
  std::optional<git::Access> pull;
  git::Committer committer;
  std::string branch;
  std::string message_appendix;

  const git::Access& cluster_access() const { return pull ? *pull : push; }
};

using OpenRemote =
    std::function<Result<std::shared_ptr<git::Remote>>(const git::Access&, const git::Committer&)>;

// What rendering and building draw on.
struct Sources {
  std::shared_ptr<release::Source> releases;
  std::shared_ptr<kustomize::RemoteLoader> remote_resources;  // may be null

  kustomize::BuildOptions BuildOptions() const {
    kustomize::BuildOptions options = kustomize::kControllerOptions;
    options.remote = remote_resources.get();
    return options;
  }
};

struct Environment {
  std::shared_ptr<kube::Client> cluster;
  readiness::PollSettings polling;
  GitSettings git;
  OpenRemote open_remote;
  Sources sources;
};

// One operation on one bootstrap. Its functions refuse a change with kInvalid; any other code means
// that they could not find out, or could not finish.
struct Task {
  Context context;
  const Environment& environment;
  Warnings& warnings;

  Task Under(const Context& other) const { return {other, environment, warnings}; }
  kube::Client& cluster() const { return *environment.cluster; }
  operator cluster::Connection() const { return {context, cluster()}; }
  const Sources& sources() const { return environment.sources; }

  // A check that runs again after a lost race does not repeat itself.
  void Warn(std::string summary, std::string detail) const {
    for (const Warning& warning : warnings) {
      if (warning.summary == summary && warning.detail == detail) return;
    }
    warnings.push_back({std::move(summary), std::move(detail)});
  }
  void Warn(Warnings more) const {
    for (Warning& warning : more) {
      Warn(std::move(warning.summary), std::move(warning.detail));
    }
  }
};

}  // namespace flux::bootstrap
