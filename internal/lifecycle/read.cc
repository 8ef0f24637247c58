#include "internal/lifecycle/read.h"

#include "internal/base/background.h"
#include "internal/base/context.h"
#include "internal/cluster/access.h"
#include "internal/cluster/claim.h"
#include "internal/cluster/installation_reader.h"
#include "internal/readiness/poller.h"

namespace flux::lifecycle {
namespace {

// A destroy of the same Flux may be under way, as when a resource has moved to another provider
// block. A resource never waits for a destroy of its own, which only a killed run can have left.
Result<cluster::Installation> ReadSettledInstallation(const Operation& operation,
                                                      const Request& request) {
  const std::string own = request.prior != nullptr ? request.prior->record.identity.owner : "";
  cluster::Installation installation;
  const auto look = [&]() -> Result<readiness::Round> {
    installation = TRY(ReadInstallation(operation, request.spec, request.prior != nullptr));
    const cluster::Claim claim = cluster::Claim::Of(installation.namespace_object);
    const bool is_being_destroyed =
        claim.owner != own && claim.uninstalling_until > cluster::SecondsSinceEpoch();
    return readiness::Round{
        is_being_destroyed && !request.is_plan ? "another run to finish uninstalling Flux" : ""};
  };
  // The first look is outside the poll, so that an unreachable cluster is not waited for.
  if (TRY(look()).missing.empty()) return installation;
  operation.cluster().StopSharingReads();
  TRY(readiness::Poll(operation.context, operation.environment.polling, look));
  return installation;
}

}  // namespace

Result<Reading> Read(const Operation& operation, const Request& request) {
  const source::Repository repository = TRY(OpenRepository(operation, request));
  cluster::LearnSyncKinds(operation, request.spec.source_kind());
  Background<cluster::Installation> in_cluster(operation.context, [&](const Context& context) {
    return ReadSettledInstallation(operation.Under(context), request);
  });
  source::Branch branch = TRY(repository.ReadBranch(operation.context));
  // This comes before every check, since a mistyped branch or path is the likely cause of a
  // refusal.
  if (request.is_plan) {
    TRY(request.spec.delivery->PreviewDestination(operation.context, repository, branch,
                                                  request.spec.files, request.prior_files_spec(),
                                                  operation.warnings));
  }
  Result<cluster::Installation> installation =
      WithSummary(cluster::kCannotReadCluster, in_cluster.Await());
  if (installation) return Reading{repository, std::move(branch), *std::move(installation)};
  if (IsContextEnd(installation.error())) return std::unexpected(installation.error());
  return Reading{repository, std::move(branch), {}, std::unexpected(installation.error())};
}

Result<cluster::Installation> ReadInstallation(const Operation& operation, const Spec& spec,
                                               bool is_expected) {
  return cluster::ReadInstallation(operation, spec.namespace_name(), spec.source_kind(),
                                   is_expected);
}

Result<LiveObjects> ReadParts(const Operation& operation, const Spec& spec) {
  Result<LiveObjects> parts =
      cluster::ReadUsualParts(operation, spec.namespace_name(), spec.source_kind());
  if (!FailedWith(parts, ErrorCode::kForbidden)) return parts;
  return TRY(ReadInstallation(operation, spec)).Objects();
}

source::Reader ReaderFor(const Operation& operation, const Spec& spec,
                         source::Repository repository) {
  const auto read_secret = [operation, &spec](const std::string& ns,
                                              const std::string& name) -> Result<Node> {
    const ObjectRef ref = cluster::SecretRef(ns, name);
    const cluster::SuppliedObject* supplied = cluster::FindSupplied(spec.supplied, ref);
    if (supplied != nullptr && supplied->has_data) return supplied->object;
    return cluster::GetOrNull(operation, ref);
  };
  const Environment& environment = operation.environment;
  return {std::move(repository), environment.open_remote, environment.open_registry, read_secret};
}

Result<source::Repository> OpenRepository(const Operation& operation, const Request& request) {
  if (!request.spec.is_self_managed()) return source::Repository();
  const Spec& installed = request.prior != nullptr ? request.prior->spec : request.spec;
  return OpenRepository(
      operation, cluster::SecretRef(installed.namespace_name(), installed.files.sync.secret_name),
      request.prior != nullptr ? request.prior->record.push_host_keys : "");
}

Result<source::Repository> OpenRepository(const Operation& operation,
                                          const ObjectRef& source_secret,
                                          std::string recorded_host_keys) {
  const Environment& environment = operation.environment;
  source::StoredHostKeys host_keys{.from_state = std::move(recorded_host_keys)};
  if (source::NeedsStoredHostKeys(environment.git)) {
    source::ConnectEarly(environment.git, environment.open_remote);
    host_keys.live_secret =
        TRY(WithSummary(cluster::kCannotReadCluster, cluster::GetOrNull(operation, source_secret)));
  }
  return source::Repository::Open(environment.git, environment.open_remote, std::move(host_keys));
}

}  // namespace flux::lifecycle
