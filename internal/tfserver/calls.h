// One function for each call of the protocol, by the same name. service.cc decodes the request,
// and turns a returned error or an exception into a diagnostic of the response.
#pragma once

#include <string>

#include "internal/base/strings.h"
#include "internal/tf/provider.h"
#include "proto/plugin.pb.h"

namespace flux::tfserver {

struct Call {
  tf::Provider& provider;
  tf::Operation operation;

  const tf::Catalog& catalog() const { return provider.catalog(); }
};

// The entry in one of a Catalog's maps.
template <typename Map>
Result<const typename Map::mapped_type::element_type*> Find(const Map& map,
                                                            const std::string& name) {
  const auto found = map.find(name);
  if (found != map.end()) return found->second.get();
  return Fail(ErrorCode::kNotFound,
              "This provider has no resource, data source or action named {}.", Quote(name));
}

// schema_calls.cc
Status GetProviderSchema(Call&, const wire::Empty&, wire::SchemasResponse&);
Status GetResourceIdentitySchemas(Call&, const wire::Empty&, wire::IdentitySchemasResponse&);
Status GetFunctions(Call&, const wire::Empty&, wire::FunctionsResponse&);

// resource_calls.cc
Status ValidateResourceConfig(Call&, const wire::ValidateResourceRequest&,
                              wire::DiagnosticsResponse&);
Status UpgradeResourceState(Call&, const wire::UpgradeRequest&, wire::ValueResponse&);
Status UpgradeResourceIdentity(Call&, const wire::UpgradeRequest&, wire::UpgradeIdentityResponse&);
Status ReadResource(Call&, const wire::ReadRequest&, wire::ReadResponse&);
Status PlanResourceChange(Call&, const wire::ChangeRequest&, wire::PlanResponse&);
Status ApplyResourceChange(Call&, const wire::ChangeRequest&, wire::ApplyResponse&);
Status ImportResourceState(Call&, const wire::ImportRequest&, wire::ImportResponse&);
Status MoveResourceState(Call&, const wire::MoveRequest&, wire::MoveResponse&);

// provider_calls.cc
Status ValidateProviderConfig(Call&, const wire::ValidateProviderRequest&,
                              wire::ValidateProviderResponse&);
Status ConfigureProvider(Call&, const wire::ConfigureProviderRequest&, wire::DiagnosticsResponse&);
Status ValidateDataResourceConfig(Call&, const wire::ConfigRequest&, wire::DiagnosticsResponse&);
Status ReadDataSource(Call&, const wire::ConfigRequest&, wire::ValueResponse&);
Status CallFunction(Call&, const wire::CallRequest&, wire::CallResponse&);
Status ValidateActionConfig(Call&, const wire::ConfigRequest&, wire::DiagnosticsResponse&);
Status PlanAction(Call&, const wire::ConfigRequest&, wire::DiagnosticsResponse&);
Status InvokeAction(Call&, const wire::ConfigRequest&, const tf::Action::Progress&);

}  // namespace flux::tfserver
