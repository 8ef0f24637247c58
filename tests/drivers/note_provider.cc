// A provider that uses every part of the framework, and misbehaves on request. Its resource is a
// file in the provider's directory.
#include <cstdio>
#include <stdexcept>

#include "internal/base/file_view.h"
#include "internal/base/local_files.h"
#include "internal/base/strings.h"
#include "internal/tfserver/plugin.h"

namespace flux {
namespace {

using tf::Value;

tf::Schema NoteSchema() {
  return {
      "A file.",
      {
          tf::String("name", "The file's name.").Required().RequiresReplace().Identifies(),
          tf::String("text", "The content.").Default("blank"),
          tf::String("fault", "How applying goes wrong.")
              .Validate(tf::OneOf({"fail", "throw", "hang", "stray", "stay"})),
          tf::Dynamic("anything", "Only stored."),
          tf::StringSet("tags", "Only stored."),
          tf::ObjectMap("limits", "Only stored.", {tf::Number("most", "A limit.").Default(3)}),
          tf::String("secret_wo", "Written beside the file.").WriteOnly(),
          tf::Number("revision", "How often the file was written.").Computed(),
      },
  };
}

class Note final : public tf::Resource {
 public:
  explicit Note(const Value& directory) : Resource(NoteSchema()), directory_(directory) {}

  Status ModifyPlan(tf::Operation& operation, tf::Change& change) const override {
    if (change.creates()) {
      if (!operation.private_data.empty()) return Fail(ErrorCode::kFailed, "notes were inherited");
      operation.private_data.Set("path", PathOf(change.planned));
    }
    if (change.destroys()) {
      operation.diagnostics.AddWarning("The note will be lost", "There is no copy.");
    } else if (change.planned != change.prior) {
      change.planned.Put("revision", Value::Unknown());
      operation.private_data.Set("planned", change.planned["text"].AsString());
    }
    return {};
  }

  Result<Value> Create(tf::Operation& operation, const tf::Change& change) const override {
    return Update(operation, change);
  }

  Result<Value> Update(tf::Operation& operation, const tf::Change& change) const override {
    const std::string path = PathOf(change.planned);
    const std::string& fault = change.planned["fault"].AsString();
    if (fault == "fail") return Fail(ErrorCode::kFailed, "the disk said \xff");
    if (fault == "throw") throw std::runtime_error("out of ink");
    TRY(WritePrivateFile(path, change.planned["text"].AsString()));
    if (const Value& secret = change.config["secret_wo"]; secret.has_value()) {
      TRY(WritePrivateFile(path + ".secret", secret.AsString()));
    }
    if (fault == "hang") TRY(While("hanging", operation.context.Sleep(std::chrono::hours(1))));
    const Value state = change.planned.With("revision", change.prior["revision"].AsInt() + 1);
    return fault == "stray" ? state.With("text", "something else") : state;
  }

  Status Delete(tf::Operation& operation, const Value& state) const override {
    const std::string path = operation.private_data.Get("path");
    if (state["fault"] != "stay" && std::remove(path.c_str()) == 0) return {};
    return Fail(ErrorCode::kFailed, "the note stays");
  }

  Result<Value> Read(tf::Operation& /*operation*/, const Value& state) const override {
    if (directory_.is_unknown()) return state;
    const Result<std::string> text = ReadLocalFile(PathOf(state), size_t{64} << 20);
    if (FailedWith(text, ErrorCode::kNotFound)) return Value();
    return state.With("text", TRY(text));
  }

  Result<Value> Import(tf::Operation& /*operation*/, const std::string& id,
                       const Value& identity) const override {
    return identity.is_null() ? Value::Map({{"name", id}}) : identity;
  }

 private:
  std::string PathOf(const Value& state) const {
    return JoinPath(directory_.AsString(), state["name"].AsString());
  }

  const Value& directory_;
};

class Greeting final : public tf::DataSource {
 public:
  Greeting()
      : DataSource({"A greeting.",
                    {tf::String("whom", "Whom to greet.").Default("world"),
                     tf::String("text", "The greeting.").Computed()}}) {}

  Result<Value> Read(tf::Operation& /*operation*/, const Value& config) const override {
    return config.With("text", "hello " + config["whom"].AsString());
  }
};

class Count final : public tf::Action {
 public:
  Count() : Action({"Counts aloud.", {tf::Number("to", "Where to stop.").Default(2)}}) {}

  Status Invoke(tf::Operation& /*operation*/, const Value& config,
                const Progress& progress) const override {
    for (int i = 1; i <= config["to"].AsInt(); ++i) {
      if (i > 3) return Fail(ErrorCode::kFailed, "nothing comes after three");
      progress(fmt::format("counted {}", i));
    }
    return {};
  }
};

tf::Function Lower() {
  return {
      .summary = "Lowers text.",
      .description = "Turns ASCII letters into lower case.",
      .parameters = {{"text", tf::Type::String(), "Must not be empty."}},
      .result = tf::Type::String(),
      .call = [](const Context&, const std::vector<Value>& arguments) -> Result<Value> {
        if (arguments[0] == "") return Fail(ErrorCode::kInvalid, "there is nothing to lower");
        return ToLower(arguments[0].AsString());
      },
  };
}

class NoteProvider final : public tf::Provider {
 public:
  NoteProvider()
      : Provider({"Keeps notes.",
                  {tf::Object("store", "Where notes are.",
                              {tf::String("directory", "A path.").Default(".")})
                       .Fallback(Value::Map())}}) {
    catalog_.resources["flux_note"] = std::make_unique<Note>(directory_);
    catalog_.data_sources["flux_greeting"] = std::make_unique<Greeting>();
    catalog_.actions["flux_count"] = std::make_unique<Count>();
    catalog_.functions.emplace("lower", Lower());
  }

  Status Configure(tf::Operation& /*operation*/, const Value& config) override {
    directory_ = config["store"]["directory"];
    return {};
  }

 private:
  Value directory_;
};

}  // namespace
}  // namespace flux

int main() {
  flux::NoteProvider provider;
  return flux::tfserver::ServePlugin(provider) ? 0 : 1;
}
