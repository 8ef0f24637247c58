// Between the wire's messages and the framework's types.
#pragma once

#include "internal/tf/diagnostics.h"
#include "internal/tf/value.h"
#include "proto/plugin.pb.h"

namespace flux::tfserver {

// A value that is absent is null.
Result<tf::Value> Decode(const wire::Value& message, const tf::Type& type);
Status Encode(const tf::Value& value, const tf::Type& type, wire::Value* message);

void Encode(const tf::Path& path, wire::Path* message);
void Encode(const tf::Diagnostics& diagnostics,
            google::protobuf::RepeatedPtrField<wire::Diagnostic>* messages);

}  // namespace flux::tfserver
