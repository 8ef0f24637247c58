// The read stage: the provider's branch and the cluster's Flux, as plain values.
#pragma once

#include <string>

#include "internal/cluster/installation.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {

// A resource whose Flux is not self-managed has no repository, and a branch with no files.
struct Reading {
  source::Repository repository;
  source::Branch branch;
  cluster::Installation installation;  // empty if the cluster could not be read
  // An unreadable cluster does not fail the stage, so that a plan can still check the files.
  Status cluster_status;
};

// Reads Git and the cluster at the same time. An apply first waits for a destroy of the same Flux
// that another run has under way.
Result<Reading> Read(const Operation& operation, const Request& request);

// For `is_expected`, see cluster::ReadInstallation().
Result<cluster::Installation> ReadInstallation(const Operation& operation, const Spec& spec,
                                               bool is_expected = true);

// cluster::ReadUsualParts(), or only the installation's objects if the user may not list the rest.
Result<LiveObjects> ReadParts(const Operation& operation, const Spec& spec);

// Reads sources with the Secrets that `spec` supplies, and otherwise with the cluster's. `spec`
// must outlive the result.
source::Reader ReaderFor(const Operation& operation, const Spec& spec,
                         source::Repository repository);

// Opens the repository with the host keys that the cluster's Secret or the state has for it. Does
// not contact the Git server.
Result<source::Repository> OpenRepository(const Operation& operation, const Request& request);
Result<source::Repository> OpenRepository(const Operation& operation,
                                          const ObjectRef& source_secret,
                                          std::string recorded_host_keys = "");

}  // namespace flux::lifecycle
