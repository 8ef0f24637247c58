// The calls by which Terraform learns what the provider offers.
#include "internal/tfserver/calls.h"

namespace flux::tfserver {
namespace {

// Terraform lets a provider fill in attributes only where it has state to put them in. Elsewhere
// a default reaches the provider's code through Schema::Effective().
enum class HasState : bool { kNo, kYes };

wire::Attribute::Nested::Shape ShapeOf(const tf::Type& type) {
  if (type.kind() == tf::Type::Kind::kList) return wire::Attribute::Nested::LIST;
  if (type.kind() == tf::Type::Kind::kMap) return wire::Attribute::Nested::MAP;
  return wire::Attribute::Nested::SINGLE;
}

void Describe(const tf::Attribute& attribute, HasState has_state, wire::Attribute* message) {
  message->set_name(attribute.name);
  message->set_description(attribute.Documentation());
  message->set_description_format(wire::MARKDOWN);
  message->set_required(attribute.required);
  message->set_optional(attribute.optional);
  message->set_computed(attribute.computed && has_state == HasState::kYes);
  message->set_sensitive(attribute.sensitive);
  message->set_write_only(attribute.write_only);
  if (attribute.nested.empty()) {
    message->set_type_json(attribute.type.ToJson());
    return;
  }
  message->mutable_nested()->set_shape(ShapeOf(attribute.type));
  for (const tf::Attribute& inner : attribute.nested) {
    Describe(inner, has_state, message->mutable_nested()->add_attributes());
  }
}

void Describe(const tf::Schema& schema, HasState has_state, wire::Schema* message) {
  wire::Schema::Body* body = message->mutable_body();
  body->set_description(schema.description());
  body->set_description_format(wire::MARKDOWN);
  for (const tf::Attribute& attribute : schema.attributes()) {
    Describe(attribute, has_state, body->add_attributes());
  }
}

void Describe(const std::string& name, const tf::Schema& schema, wire::SchemaEntry* entry) {
  entry->set_name(name);
  Describe(schema, HasState::kYes, entry->mutable_schema());
}

void Describe(const std::string& name, const tf::Function& function, wire::FunctionEntry* entry) {
  entry->set_name(name);
  wire::FunctionEntry::Function* message = entry->mutable_function();
  message->set_summary(function.summary);
  message->set_description(function.description);
  message->set_description_format(wire::MARKDOWN);
  message->mutable_returns()->set_type_json(function.result.ToJson());
  for (const tf::Function::Parameter& parameter : function.parameters) {
    wire::FunctionEntry::Parameter* described = message->add_parameters();
    described->set_name(parameter.name);
    described->set_type_json(parameter.type.ToJson());
    described->set_description(parameter.description);
    described->set_description_format(wire::MARKDOWN);
  }
}

}  // namespace

Status GetProviderSchema(Call& call, const wire::Empty&, wire::SchemasResponse& response) {
  response.mutable_capabilities()->set_plans_destroy(true);
  response.mutable_capabilities()->set_works_without_schema_call(true);
  response.mutable_capabilities()->set_moves_state(true);
  Describe(call.provider.schema(), HasState::kNo, response.mutable_provider());
  for (const auto& [name, resource] : call.catalog().resources) {
    Describe(name, resource->schema(), response.add_resources());
  }
  for (const auto& [name, data_source] : call.catalog().data_sources) {
    Describe(name, data_source->schema(), response.add_data_sources());
  }
  for (const auto& [name, function] : call.catalog().functions) {
    Describe(name, function, response.add_functions());
  }
  for (const auto& [name, action] : call.catalog().actions) {
    wire::ActionEntry* entry = response.add_actions();
    entry->set_name(name);
    Describe(action->schema(), HasState::kNo, entry->mutable_action()->mutable_schema());
  }
  return {};
}

Status GetResourceIdentitySchemas(Call& call, const wire::Empty&,
                                  wire::IdentitySchemasResponse& response) {
  for (const auto& [name, resource] : call.catalog().resources) {
    const tf::Schema identity = resource->schema().Identity();
    if (identity.attributes().empty()) continue;
    wire::IdentityEntry* entry = response.add_identities();
    entry->set_name(name);
    for (const tf::Attribute& attribute : identity.attributes()) {
      wire::IdentityEntry::Part* part = entry->mutable_identity()->add_parts();
      part->set_name(attribute.name);
      part->set_type_json(attribute.type.ToJson());
      part->set_description(attribute.description);
      part->set_required_for_import(attribute.default_value.is_null());
      part->set_optional_for_import(!attribute.default_value.is_null());
    }
  }
  return {};
}

Status GetFunctions(Call& call, const wire::Empty&, wire::FunctionsResponse& response) {
  for (const auto& [name, function] : call.catalog().functions) {
    Describe(name, function, response.add_functions());
  }
  return {};
}

}  // namespace flux::tfserver
