// The part of the check stage that only an apply runs, since it needs the right to write: what the
// cluster must get, and whether it can.
#pragma once

#include "internal/cluster/installation.h"
#include "internal/cluster/pending_writes.h"
#include "internal/lifecycle/check.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

struct CheckedWrites {
  cluster::PendingWrites pending;
  // The record for the state, still without the identity and the owner of the Git Secret.
  InstallationRecord record;
};

// Refuses a change that the delivery, the Git server or the API server would refuse. Writes
// nothing, and ends the sharing of reads that a ReadAhead began.
Result<CheckedWrites> CheckWrites(const Operation& operation, const Request& request,
                                  const CheckedChange& checked);

// Compares the desired objects and Secrets with those of `installation`. Refuses a change that the
// API server finds invalid.
Result<cluster::PendingWrites> FindPendingWrites(const Operation& operation, const Request& request,
                                                 const CheckedChange& checked,
                                                 const cluster::Installation& installation);

// The whole of an apply that keeps a pause.
Result<Outcome> ApplySecretsOnly(const Operation& operation, const Request& request,
                                 const CheckedChange& checked);

}  // namespace flux::lifecycle
