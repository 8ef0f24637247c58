#include "internal/tfserver/service.h"

#include <algorithm>
#include <array>
#include <exception>

#include "internal/base/duration.h"
#include "internal/base/log.h"
#include "internal/tf/text.h"
#include "internal/tfserver/calls.h"
#include "internal/tfserver/convert.h"

namespace flux::tfserver {
namespace {

// Runs a call, and leaves any failure in its diagnostics.
void Run(Call& call, const std::function<Status()>& body) {
  tf::Diagnostics& diagnostics = call.operation.diagnostics;
  const auto report_bug = [&](std::string_view what) {
    diagnostics.AddError("Internal error in the provider",
                         fmt::format("Unexpected exception: {}. Please report this bug.", what));
  };
  try {
    if (const Status status = body(); !status) {
      diagnostics.AddError(status.error(), "The provider cannot serve the request");
    }
  } catch (const std::exception& exception) {
    report_bug(exception.what());
  } catch (...) {
    report_bug("of an unknown type");
  }
}

template <typename Response>
void Report(const tf::Diagnostics& diagnostics, Response& response) {
  Encode(diagnostics, response.mutable_diagnostics());
}

// A function has no diagnostics, only a failure, to which Terraform adds its own full stop.
void Report(const tf::Diagnostics& diagnostics, wire::CallResponse& response) {
  if (!diagnostics.HasError()) return;
  std::string_view text = diagnostics.all().back().detail;
  ConsumeSuffix(text, ".");
  response.mutable_failure()->set_text(tf::NormalizeText(std::string(text)));
}

Status Parse(const std::string& bytes, google::protobuf::MessageLite& request) {
  if (request.ParseFromString(bytes)) return {};
  return Fail(ErrorCode::kInvalid, "the request is malformed");
}

template <typename Request, typename Response>
Status ServeUnary(Status (*handle)(Call&, const Request&, Response&), Call& call,
                  const std::string& bytes, const Send& send) {
  Request request;
  TRY(Parse(bytes, request));
  Response response;
  Run(call, [&] { return handle(call, request, response); });
  Report(call.operation.diagnostics, response);
  send(response.SerializeAsString());
  return {};
}

template <auto Handle>
Status Unary(Call& call, const std::string& bytes, const Send& send) {
  return ServeUnary(Handle, call, bytes, send);
}

Status StreamAction(Call& call, const std::string& bytes, const Send& send) {
  wire::ConfigRequest request;
  TRY(Parse(bytes, request));
  Run(call, [&] {
    return InvokeAction(call, request, [&](std::string_view line) {
      wire::ActionEvent event;
      event.mutable_progress()->set_message(tf::NormalizeText(std::string(line)));
      send(event.SerializeAsString());
    });
  });
  wire::ActionEvent last;
  Report(call.operation.diagnostics, *last.mutable_completed());
  send(last.SerializeAsString());
  return {};
}

struct Method {
  std::string_view name;
  Status (*serve)(Call&, const std::string& request, const Send&);
};

constexpr auto kMethods = std::to_array<Method>({
    {"GetProviderSchema", Unary<GetProviderSchema>},
    {"GetResourceIdentitySchemas", Unary<GetResourceIdentitySchemas>},
    {"GetFunctions", Unary<GetFunctions>},
    {"ValidateProviderConfig", Unary<ValidateProviderConfig>},
    {"ConfigureProvider", Unary<ConfigureProvider>},
    {"ValidateResourceConfig", Unary<ValidateResourceConfig>},
    {"UpgradeResourceState", Unary<UpgradeResourceState>},
    {"UpgradeResourceIdentity", Unary<UpgradeResourceIdentity>},
    {"ReadResource", Unary<ReadResource>},
    {"PlanResourceChange", Unary<PlanResourceChange>},
    {"ApplyResourceChange", Unary<ApplyResourceChange>},
    {"ImportResourceState", Unary<ImportResourceState>},
    {"MoveResourceState", Unary<MoveResourceState>},
    {"ValidateDataResourceConfig", Unary<ValidateDataResourceConfig>},
    {"ReadDataSource", Unary<ReadDataSource>},
    {"CallFunction", Unary<CallFunction>},
    {"ValidateActionConfig", Unary<ValidateActionConfig>},
    {"PlanAction", Unary<PlanAction>},
    {"InvokeAction", StreamAction},
});

}  // namespace

Status Service::Handle(std::string_view method, const std::string& request, const Send& send) {
  std::string_view name = method;
  ConsumePrefix(name, "/tfplugin6.Provider/");
  if (name == "StopProvider") {
    Stop();
    send(wire::Empty().SerializeAsString());
    return {};
  }
  const auto* found = std::ranges::find(kMethods, name, &Method::name);
  if (found == kMethods.end())
    return Fail(ErrorCode::kNotFound, "the provider does not implement the call {}", method);

  const TimePoint start = SystemClock().Now();
  Call call{provider_, {.context = NewContext(/*starts_run=*/name == "ConfigureProvider")}};
  Status status = found->serve(call, request, send);
  Log(LogLevel::kTrace, "served {} in {}", name, FormatDuration(SystemClock().Now() - start));
  return status;
}

void Service::Stop() {
  const std::scoped_lock lock(mutex_);
  stop_.request_stop();
}

Context Service::NewContext(bool starts_run) {
  const std::scoped_lock lock(mutex_);
  if (starts_run && stop_.stop_requested()) stop_ = std::stop_source();
  return Context(stop_.get_token());
}

}  // namespace flux::tfserver
