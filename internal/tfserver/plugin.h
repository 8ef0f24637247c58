// A provider as a process: how Terraform starts it, finds it and ends it.
#pragma once

#include <string_view>

#include "internal/base/result.h"
#include "internal/tf/provider.h"

namespace flux::tfserver {

// Whether Terraform or OpenTofu started this process as a plugin.
bool StartedByTerraform();

// Prints the handshake and serves until Terraform says to shut down, or dies. Ctrl-C reaches the
// whole process group, so it is ignored: Terraform decides what to stop. Both functions set up
// signals, so call them before any thread starts.
Status ServePlugin(tf::Provider& provider);

// Prints the TF_REATTACH_PROVIDERS setting that makes Terraform use this process for the provider
// at `address`, and serves any number of runs, until SIGINT or SIGTERM.
Status ServeForDebugging(tf::Provider& provider, std::string_view address);

}  // namespace flux::tfserver
