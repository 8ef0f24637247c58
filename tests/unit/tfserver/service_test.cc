// What a well-behaved Terraform never sends. tests/integration/test_tf_*.py cover the rest.
#include "internal/tfserver/service.h"

#include <gtest/gtest.h>

#include "proto/plugin.pb.h"
#include "tests/support/result_matchers.h"

namespace flux::tfserver {
namespace {

class Probe final : public tf::Provider {
 public:
  Probe() : Provider({"", {tf::Bool("throw", "")}}) {
    catalog_.functions.emplace(
        "check", tf::Function{.result = tf::Type::Bool(),
                              .call = [](const Context& context, auto&) -> Result<tf::Value> {
                                TRY(context.Check());
                                return true;
                              }});
  }

  Status Configure(tf::Operation& /*operation*/, const tf::Value& config) override {
    if (config["throw"].AsBool()) throw 1;
    return {};
  }
};

class ServiceTest : public ::testing::Test {
 protected:
  template <typename Response>
  Response Ask(const std::string& name, const google::protobuf::MessageLite& request) {
    Response response;
    test::Must(service_.Handle("/tfplugin6.Provider/" + name, request.SerializeAsString(),
                               [&](const std::string& bytes) { response.ParseFromString(bytes); }));
    return response;
  }

  wire::DiagnosticsResponse ConfigureWithJson(const std::string& json) {
    wire::ConfigureProviderRequest request;
    request.mutable_config()->set_json(json);
    return Ask<wire::DiagnosticsResponse>("ConfigureProvider", request);
  }

  bool CallIsCancelled() {
    wire::CallRequest request;
    request.set_name("check");
    return Ask<wire::CallResponse>("CallFunction", request).has_failure();
  }

  Probe provider_;
  Service service_{provider_};
};

TEST_F(ServiceTest, UnservedMethodsAndMalformedRequestsGetNoAnswer) {
  const Send never = [](const std::string&) { ADD_FAILURE() << "it answered"; };
  EXPECT_TRUE(test::Fails(service_.Handle("/tfplugin6.Provider/LockState", "", never),
                          ErrorCode::kNotFound, "LockState"));
  EXPECT_TRUE(test::Fails(service_.Handle("/tfplugin6.Provider/ReadResource", "\xff", never),
                          ErrorCode::kInvalid, "malformed"));
}

TEST_F(ServiceTest, UnknownResourceTypeIsADiagnostic) {
  wire::ReadRequest request;
  request.set_type_name("flux_other");
  const auto response = Ask<wire::ReadResponse>("ReadResource", request);
  ASSERT_EQ(response.diagnostics_size(), 1);
  EXPECT_EQ(response.diagnostics(0).detail(),
            "This provider has no resource, data source or action named \"flux_other\".");
}

TEST_F(ServiceTest, AnyExceptionBecomesADiagnostic) {
  EXPECT_EQ(ConfigureWithJson(R"({"throw": false})").diagnostics_size(), 0);
  const auto response = ConfigureWithJson(R"({"throw": true})");
  ASSERT_EQ(response.diagnostics_size(), 1);
  EXPECT_EQ(response.diagnostics(0).summary(), "Internal error in the provider");
}

TEST_F(ServiceTest, StopAlsoCancelsLateCallsUntilTheNextRun) {
  EXPECT_FALSE(CallIsCancelled());
  Ask<wire::Empty>("StopProvider", wire::Empty());
  EXPECT_TRUE(CallIsCancelled());
  ConfigureWithJson("{}");
  EXPECT_FALSE(CallIsCancelled());
}

}  // namespace
}  // namespace flux::tfserver
