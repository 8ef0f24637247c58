#include "internal/tfserver/convert.h"

#include "internal/tf/json.h"
#include "internal/tf/msgpack.h"
#include "internal/tf/text.h"

namespace flux::tfserver {

Result<tf::Value> Decode(const wire::Value& message, const tf::Type& type) {
  if (message.msgpack().empty() && message.json().empty()) return tf::Value();
  return WithSummary("Cannot read a value from Terraform",
                     message.msgpack().empty() ? tf::DecodeJson(message.json(), type)
                                               : tf::DecodeMsgpack(message.msgpack(), type));
}

Status Encode(const tf::Value& value, const tf::Type& type, wire::Value* message) {
  message->set_msgpack(TRY(WithSummary("The provider's result does not fit its schema",
                                       tf::EncodeMsgpack(value, type))));
  return {};
}

void Encode(const tf::Path& path, wire::Path* message) {
  using Kind = tf::Path::Step::Kind;
  for (const tf::Path::Step& step : path.steps()) {
    wire::Path::Step* encoded = message->add_steps();
    if (step.kind == Kind::kAttribute) encoded->set_attribute(step.name);
    if (step.kind == Kind::kKey) encoded->set_key(tf::NormalizeText(step.name));
    if (step.kind == Kind::kIndex) encoded->set_index(step.index);
  }
}

void Encode(const tf::Diagnostics& diagnostics,
            google::protobuf::RepeatedPtrField<wire::Diagnostic>* messages) {
  for (const tf::Diagnostic& diagnostic : diagnostics.all()) {
    wire::Diagnostic* message = messages->Add();
    message->set_severity(diagnostic.severity == tf::Diagnostic::Severity::kError
                              ? wire::Diagnostic::ERROR
                              : wire::Diagnostic::WARNING);
    // A message may quote a server. One byte that is not UTF-8 would cost the whole response.
    message->set_summary(tf::NormalizeText(diagnostic.summary));
    message->set_detail(tf::NormalizeText(diagnostic.detail));
    if (!diagnostic.path.steps().empty()) Encode(diagnostic.path, message->mutable_path());
  }
}

}  // namespace flux::tfserver
