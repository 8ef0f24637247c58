// The calls on the provider itself, and on its data sources, functions and actions.
#include "internal/tf/lifecycle.h"
#include "internal/tfserver/calls.h"
#include "internal/tfserver/convert.h"

namespace flux::tfserver {
namespace {

// An action that has no config block arrives as null, and means what an empty block does.
Result<tf::Value> DecodeConfig(const wire::Value& message, const tf::Schema& schema) {
  const tf::Value config = TRY(Decode(message, schema.type()));
  return config.is_null() ? tf::Value::Map() : config;
}

template <typename Configurable>
Status DecodeAndValidate(Call& call, const Configurable& object, const wire::Value& config) {
  tf::Validate(object, TRY(DecodeConfig(config, object.schema())), call.operation.diagnostics);
  return {};
}

Result<tf::Value> DecodeEffective(const wire::Value& config, const tf::Schema& schema) {
  return schema.Effective(TRY(DecodeConfig(config, schema)));
}

// Validates again, since values may have become known after Terraform asked for that.
template <typename Step>
Status WithValidAction(Call& call, const wire::ConfigRequest& request, const Step& step) {
  const tf::Action& action = *TRY(Find(call.catalog().actions, request.type_name()));
  TRY(DecodeAndValidate(call, action, request.config()));
  if (call.operation.diagnostics.HasError()) return {};
  return step(action, TRY(DecodeEffective(request.config(), action.schema())));
}

}  // namespace

Status ValidateProviderConfig(Call& call, const wire::ValidateProviderRequest& request,
                              wire::ValidateProviderResponse&) {
  return DecodeAndValidate(call, call.provider, request.config());
}

Status ConfigureProvider(Call& call, const wire::ConfigureProviderRequest& request,
                         wire::DiagnosticsResponse&) {
  const tf::Value config = TRY(DecodeEffective(request.config(), call.provider.schema()));
  return WithSummary("Invalid provider configuration",
                     call.provider.Configure(call.operation, config));
}

Status ValidateDataResourceConfig(Call& call, const wire::ConfigRequest& request,
                                  wire::DiagnosticsResponse&) {
  const tf::DataSource& source = *TRY(Find(call.catalog().data_sources, request.type_name()));
  return DecodeAndValidate(call, source, request.config());
}

Status ReadDataSource(Call& call, const wire::ConfigRequest& request,
                      wire::ValueResponse& response) {
  const tf::DataSource& source = *TRY(Find(call.catalog().data_sources, request.type_name()));
  const tf::Schema& schema = source.schema();
  const tf::Value config = schema.Stored(TRY(DecodeConfig(request.config(), schema)));
  const tf::Value state =
      TRY(WithSummary("Cannot read the data source", source.Read(call.operation, config)));
  return Encode(state, schema.type(), response.mutable_value());
}

Status CallFunction(Call& call, const wire::CallRequest& request, wire::CallResponse& response) {
  const auto found = call.catalog().functions.find(request.name());
  if (found == call.catalog().functions.end() ||
      std::ssize(found->second.parameters) != request.arguments_size()) {
    return Fail(ErrorCode::kNotFound, "this provider has no function {} of {} arguments",
                Quote(request.name()), request.arguments_size());
  }
  const tf::Function& function = found->second;
  std::vector<tf::Value> arguments;
  for (const wire::Value& argument : request.arguments()) {
    arguments.push_back(TRY(Decode(argument, function.parameters[arguments.size()].type)));
  }
  const tf::Value result = TRY(function.call(call.operation.context, arguments));
  return Encode(result, function.result, response.mutable_result());
}

Status ValidateActionConfig(Call& call, const wire::ConfigRequest& request,
                            wire::DiagnosticsResponse&) {
  const tf::Action& action = *TRY(Find(call.catalog().actions, request.type_name()));
  return DecodeAndValidate(call, action, request.config());
}

Status PlanAction(Call& call, const wire::ConfigRequest& request, wire::DiagnosticsResponse&) {
  return WithValidAction(call, request, [&](const tf::Action& action, const tf::Value& config) {
    return WithSummary("Cannot plan the action", action.Plan(call.operation, config));
  });
}

Status InvokeAction(Call& call, const wire::ConfigRequest& request,
                    const tf::Action::Progress& progress) {
  return WithValidAction(call, request, [&](const tf::Action& action, const tf::Value& config) {
    return WithSummary("The action failed", action.Invoke(call.operation, config, progress));
  });
}

}  // namespace flux::tfserver
