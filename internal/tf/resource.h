#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/tf/operation.h"
#include "internal/tf/schema.h"

namespace flux::tf {

struct Change {
  // As the user wrote it: without defaults, and the only home of write-only values. Null when
  // destroying.
  Value config;
  // Null when creating, which includes the second plan that Terraform makes for a replacement.
  Value prior;
  // Null when destroying.
  Value planned;
  // The attributes whose change forces replacement. Meaningful only while planning.
  std::vector<Path> requires_replace;

  // Whether this is the plan of a replacement's create. It shows only if the old resource has
  // private data and is not tainted.
  bool replaces = false;

  bool creates() const { return prior.is_null(); }
  bool destroys() const { return planned.is_null(); }
};

// A kind of managed resource. One object serves every instance, from several threads at once.
class Resource {
 public:
  explicit Resource(Schema schema) : schema_(std::move(schema)) {}
  virtual ~Resource() = default;

  const Schema& schema() const { return schema_; }

  // Rules that span attributes. Runs only if the schema's own rules pass, on a configuration that
  // may be unknown anywhere, and perhaps before the provider is configured.
  virtual void ValidateConfig(const Value& /*config*/, Diagnostics& /*diagnostics*/) const {}

  // Adjusts `change.planned`, for destroy plans too. It arrives as the configuration plus defaults.
  // Any other computed attribute is unknown when creating, and otherwise keeps its prior value:
  // set it, or make it unknown, if applying will change it. An update is planned exactly when
  // `planned` differs from `prior`.
  virtual Status ModifyPlan(Operation& /*operation*/, Change& /*change*/) const { return {}; }

  // Each returns `change.planned` with its unknown parts filled in, and nothing else altered.
  // A failed create stores no state, since Terraform would taint it and destroy it next time.
  // A failed update or delete keeps the prior state.
  virtual Result<Value> Create(Operation& operation, const Change& change) const = 0;
  virtual Result<Value> Update(Operation& operation, const Change& change) const = 0;
  virtual Status Delete(Operation& operation, const Value& state) const = 0;

  // The present state, or null if the resource is gone.
  virtual Result<Value> Read(Operation& operation, const Value& state) const = 0;

  // Enough state for the Read() that follows; defaults are then filled in. The user gives either
  // `id`, and `identity` is null, or the attributes that the schema marks with Identifies().
  virtual Result<Value> Import(Operation& /*operation*/, const std::string& /*id*/,
                               const Value& /*identity*/) const {
    return Fail(ErrorCode::kInvalid, "This kind of resource cannot be imported.");
  }

  // For a `moved` block: this resource's state, made from the stored state of another kind of
  // resource. It contacts nothing. Null if that kind cannot be moved here.
  virtual Result<Value> MoveState(Operation& /*operation*/, std::string_view /*source_type*/,
                                  std::string_view /*source_json*/) const {
    return Value();
  }

  // Mends state that another version or provider wrote, once it has been fitted to the schema.
  // Runs on every load, so it changes nothing in current state, and it contacts nothing.
  virtual Value UpgradeState(Value state) const { return state; }

 private:
  Schema schema_;
};

}  // namespace flux::tf
