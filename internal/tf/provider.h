// A provider, and what it offers besides resources. Terraform calls each of these objects from
// several threads at once. Every ValidateConfig() is called as Resource's is.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "internal/tf/resource.h"

namespace flux::tf {

class DataSource {
 public:
  explicit DataSource(Schema schema) : schema_(std::move(schema)) {}
  virtual ~DataSource() = default;

  const Schema& schema() const { return schema_; }
  virtual void ValidateConfig(const Value& /*config*/, Diagnostics& /*diagnostics*/) const {}
  // Returns `config`, which is wholly known and has each Default(), plus its computed attributes.
  virtual Result<Value> Read(Operation& operation, const Value& config) const = 0;

 private:
  Schema schema_;
};

class Action {
 public:
  // Shows the user a line at once. Safe to call from any thread until Invoke() returns.
  using Progress = std::function<void(std::string_view)>;

  explicit Action(Schema schema) : schema_(std::move(schema)) {}
  virtual ~Action() = default;

  const Schema& schema() const { return schema_; }
  virtual void ValidateConfig(const Value& /*config*/, Diagnostics& /*diagnostics*/) const {}
  // Both get the Schema::Effective() configuration, which is wholly known only when invoking.
  virtual Status Plan(Operation& /*operation*/, const Value& /*config*/) const { return {}; }
  virtual Status Invoke(Operation& operation, const Value& config,
                        const Progress& progress) const = 0;

 private:
  Schema schema_;
};

// A pure function. It may be called on a provider that is never configured.
struct Function {
  struct Parameter {
    std::string name;
    Type type;
    std::string description;
  };

  std::string summary;
  std::string description;
  std::vector<Parameter> parameters;
  Type result;
  // There is one argument for each parameter, wholly known and not itself null.
  std::function<Result<Value>(const Context&, const std::vector<Value>& arguments)> call;
};

// By full name ("flux_bootstrap_git"), except that a function has no prefix ("kustomize").
struct Catalog {
  std::map<std::string, std::unique_ptr<const Resource>> resources;
  std::map<std::string, std::unique_ptr<const DataSource>> data_sources;
  std::map<std::string, std::unique_ptr<const Action>> actions;
  std::map<std::string, Function> functions;
};

// A subclass fills `catalog_` in its constructor, handing its resources a reference to whatever
// Configure() will store. Terraform starts a provider several times in a run, so that is all the
// constructor should do.
class Provider {
 public:
  explicit Provider(Schema schema) : schema_(std::move(schema)) {}
  virtual ~Provider() = default;

  const Schema& schema() const { return schema_; }
  const Catalog& catalog() const { return catalog_; }

  virtual void ValidateConfig(const Value& /*config*/, Diagnostics& /*diagnostics*/) const {}
  // Gets the Schema::Effective() configuration, which may be unknown anywhere while planning.
  // Terraform calls it before any plan, read, apply or import, and not during one. A process that
  // runs with -debug is configured again for each run.
  virtual Status Configure(Operation& operation, const Value& config) = 0;

 protected:
  Catalog catalog_;

 private:
  Schema schema_;
};

}  // namespace flux::tf
