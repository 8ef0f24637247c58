// Each step of a resource's life: the resource's own code, with the rules that hold for every
// resource around it. None of it knows the wire.
#pragma once

#include <string>
#include <string_view>

#include "internal/tf/resource.h"

namespace flux::tf {

// For a Provider, Resource, DataSource or Action.
template <typename Configurable>
void Validate(const Configurable& object, const Value& config, Diagnostics& diagnostics) {
  object.schema().Validate(config, diagnostics);
  if (!diagnostics.HasError()) object.ValidateConfig(config, diagnostics);
}

// State that any version of the resource stored, fitted to the present schema.
Result<Value> UpgradeState(const Resource& resource, std::string_view json);

// `config` is null for a destroy plan.
Result<Change> PlanChange(const Resource& resource, Operation& operation, const Value& config,
                          const Value& prior);

// Creates, updates or deletes, and returns the new state. A result that departs from the plan is
// an error here, before Terraform can store it and taint the resource.
Result<Value> ApplyChange(const Resource& resource, Operation& operation, const Change& change);

Result<Value> ReadState(const Resource& resource, Operation& operation, const Value& state);

Result<Value> ImportState(const Resource& resource, Operation& operation, const std::string& id,
                          const Value& identity);

// Null if the resource has no identity, or `state` does not tell it yet.
Value IdentityOf(const Resource& resource, const Value& state);

}  // namespace flux::tf
