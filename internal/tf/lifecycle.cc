#include "internal/tf/lifecycle.h"

#include <algorithm>

#include "internal/tf/json.h"

namespace flux::tf {
namespace {

// Whether `actual` is `planned` with its unknown parts filled in.
bool Fulfils(const Value& actual, const Value& planned) {
  if (planned.IsWhollyKnown()) return actual == planned;
  // Terraform cannot match up the elements of a partly unknown set, either.
  if (planned.is_unknown() || planned.kind() == Value::Kind::kSet) return true;
  return std::ranges::equal(actual.items(), planned.items(), Fulfils) &&
         std::ranges::equal(actual.members(), planned.members(), [](const auto& a, const auto& b) {
           return a.first == b.first && Fulfils(a.second, b.second);
         });
}

Status CheckFulfilled(const Value& state, const Value& planned) {
  for (const auto& [name, member] : planned.members()) {
    if (state[name].IsWhollyKnown() && Fulfils(state[name], member)) continue;
    return std::unexpected(Error{
        .message = fmt::format("The change was made, but `{}` did not turn out as planned, so the "
                               "state was left as it was. This is a bug in the provider.",
                               name),
        .summary = "The result differs from the plan"});
  }
  return {};
}

}  // namespace

Result<Value> UpgradeState(const Resource& resource, std::string_view json) {
  const Schema& schema = resource.schema();
  return resource.UpgradeState(schema.Stored(TRY(DecodeJson(json, schema.type()))));
}

Result<Change> PlanChange(const Resource& resource, Operation& operation, const Value& config,
                          const Value& prior) {
  const Schema& schema = resource.schema();
  Change change{.config = config, .prior = prior, .planned = schema.Planned(config, prior)};
  change.requires_replace = schema.Replacements(prior, change.planned);
  // When it plans the new half of a replacement, Terraform passes the old resource's private data,
  // and hands what comes back to the old resource's Delete(). The new one is planned again later.
  PrivateData replaced;
  if (change.creates()) std::swap(replaced, operation.private_data);
  change.replaces = !replaced.empty();
  TRY(resource.ModifyPlan(operation, change));
  if (!replaced.empty()) operation.private_data = std::move(replaced);
  return change;
}

Result<Value> ApplyChange(const Resource& resource, Operation& operation, const Change& change) {
  if (change.destroys()) {
    TRY(WithSummary("Cannot destroy the resource", resource.Delete(operation, change.prior)));
    return Value();
  }
  const Value result =
      TRY(change.creates()
              ? WithSummary("Cannot create the resource", resource.Create(operation, change))
              : WithSummary("Cannot update the resource", resource.Update(operation, change)));
  if (operation.diagnostics.HasError()) return change.prior;
  Value state = resource.schema().Stored(result);
  TRY(CheckFulfilled(state, change.planned));
  return state;
}

Result<Value> ReadState(const Resource& resource, Operation& operation, const Value& state) {
  return resource.schema().Stored(TRY(resource.Read(operation, state)));
}

Result<Value> ImportState(const Resource& resource, Operation& operation, const std::string& id,
                          const Value& identity) {
  const Schema& schema = resource.schema();
  return schema.Stored(TRY(resource.Import(operation, id, schema.Identity().Effective(identity))));
}

Value IdentityOf(const Resource& resource, const Value& state) {
  Value identity;
  for (const Attribute& attribute : resource.schema().attributes()) {
    if (!attribute.identifies) continue;
    if (!state[attribute.name].has_value()) return {};
    identity.Put(attribute.name, state[attribute.name]);
  }
  return identity;
}

}  // namespace flux::tf
