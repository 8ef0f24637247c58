// The calls on managed resources.
#include "internal/tf/json.h"
#include "internal/tf/lifecycle.h"
#include "internal/tfserver/calls.h"
#include "internal/tfserver/convert.h"

namespace flux::tfserver {
namespace {

// The resource that a request names, with the call's private data taken from the request.
template <typename Request>
Result<const tf::Resource*> Open(Call& call, const Request& request) {
  if constexpr (requires { request.private_data(); }) {
    call.operation.private_data = tf::PrivateData::Decode(request.private_data());
  }
  return Find(call.catalog().resources, request.type_name());
}

// Fills in the private data and the identity, which accompany every state.
template <typename Response>
Status Accompany(const Call& call, const tf::Resource& resource, const tf::Value& state,
                 Response& response) {
  response.set_private_data(call.operation.private_data.Encode());
  const tf::Value identity = tf::IdentityOf(resource, state);
  if (identity.is_null()) return {};
  return Encode(identity, resource.schema().Identity().type(),
                response.mutable_identity()->mutable_value());
}

template <typename Response>
Status Answer(const Call& call, const tf::Resource& resource, const tf::Value& state,
              Response& response) {
  TRY(Accompany(call, resource, state, response));
  return Encode(state, resource.schema().type(), response.mutable_state());
}

// Attributes are only ever added, so that older versions can still read our state.
Status CheckVersion(int64_t version) {
  if (version == 0) return {};
  return Fail(ErrorCode::kInvalid,
              "The state has schema version {}, and this provider reads only version 0. Use the "
              "provider that wrote it.",
              version);
}

Result<tf::Value> Load(const tf::Resource& resource, int64_t version,
                       const wire::StoredState& stored) {
  TRY(CheckVersion(version));
  return WithSummary("Cannot read the stored state", tf::UpgradeState(resource, stored.json()));
}

}  // namespace

Status ValidateResourceConfig(Call& call, const wire::ValidateResourceRequest& request,
                              wire::DiagnosticsResponse&) {
  const tf::Resource& resource = *TRY(Open(call, request));
  const tf::Value config = TRY(Decode(request.config(), resource.schema().type()));
  if (!request.capabilities().knows_write_only()) {
    resource.schema().RefuseWriteOnly(config, call.operation.diagnostics);
  }
  tf::Validate(resource, config, call.operation.diagnostics);
  return {};
}

Status UpgradeResourceState(Call& call, const wire::UpgradeRequest& request,
                            wire::ValueResponse& response) {
  const tf::Resource& resource = *TRY(Open(call, request));
  const tf::Value state = TRY(Load(resource, request.version(), request.stored()));
  return Encode(state, resource.schema().type(), response.mutable_value());
}

Status UpgradeResourceIdentity(Call& call, const wire::UpgradeRequest& request,
                               wire::UpgradeIdentityResponse& response) {
  const tf::Schema schema = TRY(Open(call, request))->schema().Identity();
  TRY(CheckVersion(request.version()));
  const tf::Value identity = TRY(tf::DecodeJson(request.stored().json(), schema.type()));
  return Encode(identity, schema.type(), response.mutable_identity()->mutable_value());
}

Status ReadResource(Call& call, const wire::ReadRequest& request, wire::ReadResponse& response) {
  const tf::Resource& resource = *TRY(Open(call, request));
  const tf::Value prior = TRY(Decode(request.state(), resource.schema().type()));
  const tf::Value state = TRY(
      WithSummary("Cannot refresh the resource", tf::ReadState(resource, call.operation, prior)));
  return Answer(call, resource, state, response);
}

Status PlanResourceChange(Call& call, const wire::ChangeRequest& request,
                          wire::PlanResponse& response) {
  const tf::Resource& resource = *TRY(Open(call, request));
  const tf::Type& type = resource.schema().type();
  const tf::Value prior = TRY(Decode(request.prior(), type));
  const bool destroys = TRY(Decode(request.planned(), type)).is_null();
  const tf::Value config = destroys ? tf::Value() : TRY(Decode(request.config(), type));
  const tf::Change change = TRY(WithSummary(
      "Cannot plan the change", tf::PlanChange(resource, call.operation, config, prior)));
  for (const tf::Path& path : change.requires_replace) {
    Encode(path, response.add_requires_replace());
  }
  // An identity never changes. A replacement gets its own in the plan that follows this one.
  TRY(Accompany(call, resource, change.creates() ? change.planned : prior, response));
  return Encode(change.planned, type, response.mutable_planned());
}

Status ApplyResourceChange(Call& call, const wire::ChangeRequest& request,
                           wire::ApplyResponse& response) {
  const tf::Resource& resource = *TRY(Open(call, request));
  const tf::Type& type = resource.schema().type();
  tf::Change change;
  change.config = TRY(Decode(request.config(), type));
  change.prior = TRY(Decode(request.prior(), type));
  change.planned = TRY(Decode(request.planned(), type));
  // An error with no state tells Terraform to keep what it had: nothing after a failed create, and
  // otherwise the prior state with its private data. So every failure must leave the state unset.
  const tf::Value state = TRY(tf::ApplyChange(resource, call.operation, change));
  if (call.operation.diagnostics.HasError()) return {};
  return Answer(call, resource, state, response);
}

Status ImportResourceState(Call& call, const wire::ImportRequest& request,
                           wire::ImportResponse& response) {
  const tf::Resource& resource = *TRY(Open(call, request));
  const tf::Value identity =
      TRY(Decode(request.identity().value(), resource.schema().Identity().type()));
  const tf::Value state =
      TRY(WithSummary("Cannot import the resource",
                      tf::ImportState(resource, call.operation, request.id(), identity)));
  wire::ImportResponse::Imported& imported = *response.add_imported();
  imported.set_type_name(request.type_name());
  return Answer(call, resource, state, imported);
}

Status MoveResourceState(Call& call, const wire::MoveRequest& request,
                         wire::MoveResponse& response) {
  const tf::Resource& resource = *TRY(Open(call, request));
  // The source may have any provider address, since mirrors and forks rename providers.
  if (request.source_type_name() == request.type_name()) {
    const tf::Value state = TRY(Load(resource, request.source_version(), request.source()));
    return Answer(call, resource, state, response);
  }
  TRY(CheckVersion(request.source_version()));
  const tf::Value moved =
      TRY(resource.MoveState(call.operation, request.source_type_name(), request.source().json()));
  if (moved.is_null()) {
    return Fail(ErrorCode::kInvalid,
                "The state of a {} cannot be moved to a {}. Import the resource instead.",
                request.source_type_name(), request.type_name());
  }
  return Answer(call, resource, resource.schema().Stored(moved), response);
}

}  // namespace flux::tfserver
