// What the user asks for, and what the last apply left. Every value here is known.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/checks/identity.h"
#include "internal/checks/pauses.h"
#include "internal/cluster/supplied.h"
#include "internal/delivery/delivery.h"
#include "internal/delivery/modes.h"
#include "internal/forecast/flux_build.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/options.h"
#include "internal/manifests/prerequisites.h"

namespace flux::lifecycle {

// Only the stops of an upgrade use kControllers.
enum class WaitFor : uint8_t { kNone, kControllers, kSync, kTree };

struct Spec {
  manifests::FilesSpec files;
  std::shared_ptr<const delivery::Delivery> delivery =
      delivery::DeliveryFor(delivery::kDefaultMode);
  bool manage_source_secret = true;
  bool manage_pull_secret = false;
  // Empty if the login is write-only and Terraform does not give it to this operation.
  Secret registry_credentials;
  std::vector<cluster::SuppliedObject> supplied;
  manifests::Prerequisites prerequisites;

  WaitFor wait_for = WaitFor::kSync;
  bool allow_prune = false;
  bool allow_downgrade = false;
  bool keep_namespace = false;
  bool delete_git_manifests = true;
  bool prune_on_destroy = false;
  bool allow_unreachable_destroy = false;

  const std::string& namespace_name() const { return files.sync.namespace_name; }
  const std::string& source_kind() const { return files.sync.kind; }
  bool is_self_managed() const { return files.is_self_managed; }
  bool destroy_removes_files() const { return delete_git_manifests && delivery->manages_files(); }
  bool git_owns_files() const { return delivery->leaves_files_to_git(); }
};

// What a resource knows of its installation, beyond its settings. State from an earlier release or
// from the Go provider lacks most of it, and learns it from a live Flux that matches.
struct InstallationRecord {
  checks::Identity identity;
  // The URL and branch that were last applied. A spec always has the provider's present ones.
  std::string url;
  std::string branch;
  // The host keys of the SSH server that the provider pushes to, if nothing else pins them.
  std::string push_host_keys;
  // The live objects have the labels of cluster/prune_labels.h.
  bool has_prune_labels = false;
  // Each of these was there before the resource, so the provider neither overwrites nor deletes it.
  bool namespace_is_foreign = false;
  bool kustomization_is_foreign = false;
  bool secret_is_foreign = false;
  // Terraform has dropped this record, as it does when the provider dies during an apply, and when
  // it replaces a tainted resource. Whatever might be foreign is then taken to be foreign.
  bool was_dropped = false;

  bool IsAt(const manifests::SyncOptions& sync) const {
    return url == sync.url && branch == sync.branch;
  }
};

// A resource as its last successful operation left it.
struct PriorState {
  Spec spec;
  manifests::RecordedFiles files;
  InstallationRecord record;

  manifests::FileRecord file_record() const {
    return {spec.files, files, record.url, record.branch, record.kustomization_is_foreign};
  }
};

// A create or an update. The spec and the prior state must outlive it.
struct Request {
  const Spec& spec;
  const PriorState* prior;  // null for a create
  bool is_plan = false;
  // This plans an update whose configuration is unchanged. Terraform makes such a plan before each
  // destroy, so a check must only warn.
  bool may_precede_destroy = false;
  // This plans a create that replaces a resource, whose Flux and files are still there.
  bool is_replacement = false;
  // The lines of the change list that only the caller can give, such as those for the attributes.
  std::vector<std::string> stated_changes;
  // The apply has already chosen its stops, if it needs any, so this request makes none.
  bool has_chosen_stops = false;
  // After a merge, the Delivered::undo_of_additions. The prune guard then counts what reviewers
  // added as part of the change.
  FileChanges undo_of_additions;

  const manifests::FilesSpec* prior_files_spec() const {
    return prior != nullptr ? &prior->spec.files : nullptr;
  }
};

// What a create or an update comes to, for the state.
struct Outcome {
  FileMap files;
  forecast::ObjectDigests objects;
  InstallationRecord record;  // a plan leaves it empty
  // The commit of the provider's branch that a plan started from, or that an apply left it at.
  std::string commit;
  // The objects also depend on something that may change by itself, such as a remote base.
  bool objects_may_change = false;
  // Only a plan fills these two in.
  std::vector<checks::Pause> ended_pauses;
  std::vector<std::string> changes;  // see ListChanges()
};

}  // namespace flux::lifecycle
