#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "internal/base/result.h"

namespace flux::document {
class Node;
}

namespace flux::tf {

// A Terraform type. kDynamic stands for any type: the value then carries its own.
class Type {
 public:
  enum class Kind : uint8_t {
    kDynamic,
    kBool,
    kNumber,
    kString,
    kList,
    kSet,
    kMap,
    kTuple,
    kObject,
  };

  static Type Dynamic() { return Type(Kind::kDynamic); }
  static Type Bool() { return Type(Kind::kBool); }
  static Type Number() { return Type(Kind::kNumber); }
  static Type String() { return Type(Kind::kString); }
  static Type List(Type element);
  static Type Set(Type element);
  static Type Map(Type element);
  static Type Tuple(std::vector<Type> elements);
  static Type Object(std::vector<std::pair<std::string, Type>> attributes);

  // Terraform spells a type in JSON: "string", ["set","string"], ["object",{"a":"bool"}].
  static Result<Type> FromJson(const document::Node& json);
  std::string ToJson() const;

  Kind kind() const { return kind_; }
  bool is_sequence() const {
    return kind_ == Kind::kList || kind_ == Kind::kSet || kind_ == Kind::kTuple;
  }
  bool is_mapping() const { return kind_ == Kind::kMap || kind_ == Kind::kObject; }

  // The type of a sequence's element, or of a mapping's member. Null if there can be none such.
  const Type* At(size_t index) const;
  const Type* At(std::string_view key) const;
  // An object's attributes, sorted.
  const std::vector<std::string>& names() const { return names_; }

 private:
  explicit Type(Kind kind) : kind_(kind) {}
  Type(Kind kind, std::vector<Type> children) : kind_(kind), children_(std::move(children)) {}

  Kind kind_;
  std::vector<Type> children_;
  std::vector<std::string> names_;  // of `children_`, in an object
};

}  // namespace flux::tf
