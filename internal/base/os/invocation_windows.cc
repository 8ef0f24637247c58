#include "internal/base/os/invocation_windows.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>

#include "internal/base/c_handle.h"
#include "internal/base/environment.h"
#include "internal/base/os/handles_windows.h"
#include "internal/base/os/paths.h"
#include "internal/base/strings.h"

namespace flux::os {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> kStartableExtensions{".com", ".exe", ".bat", ".cmd"};

std::string ExtensionOf(const fs::path& file) { return ToLower(Narrow(file.extension().native())); }

// Unlike cmd.exe, this does not look in the working directory, which holds the user's
// configuration.
std::optional<fs::path> FindProgram(const std::string& name) {
  std::vector<std::string> files;
  const fs::path given(Widen(name));
  if (std::ranges::contains(kStartableExtensions, ExtensionOf(given))) files.push_back(name);
  for (const std::string_view extension : kStartableExtensions)
    files.push_back(name + std::string(extension));

  for (const std::string& directory :
       given.has_parent_path() ? std::vector<std::string>{""} : SplitPathList(GetEnv("PATH"))) {
    for (const std::string& file : files) {
      std::error_code missing;
      fs::path path = fs::absolute(fs::path(Widen(directory)) / Widen(file), missing);
      if (fs::is_regular_file(path, missing)) return path.make_preferred();
    }
  }
  return std::nullopt;
}

// Quotes an argument as the C runtime reads it. A batch file sees the quotes, so a plain word gets
// none. cmd.exe knows no backslash escape, and keeps to the quotes only if a `quote` is doubled.
std::string QuoteArgument(std::string_view argument, std::string_view quote) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+-./:@\\_").contains(static_cast<char>(c));
  };
  if (!argument.empty() && std::ranges::all_of(argument, is_plain)) return std::string(argument);
  std::string quoted = "\"";
  size_t backslashes = 0;  // they are escapes only before a quote
  for (const char c : argument) {
    if (c == '"') {
      quoted.append(backslashes, '\\').append(quote);
    } else {
      quoted += c;
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return quoted.append(backslashes, '\\') + '"';
}

std::string CommandLine(const fs::path& program, const std::vector<std::string>& args,
                        std::string_view quote) {
  std::string line = '"' + Narrow(program.native()) + '"';
  for (const std::string& argument : args) line += ' ' + QuoteArgument(argument, quote);
  return line;
}

// Names have no case, and the block must be in their order.
std::wstring EnvironmentBlock(const std::map<std::string, std::string>& added) {
  std::map<std::wstring, std::wstring> entries;
  const auto put = [&](const std::wstring& entry) {
    std::wstring name = entry.substr(0, entry.find(L'=', 1));  // a drive's entry starts with "="
    CharUpperW(name.data());
    entries[name] = entry;
  };
  const CHandle<wchar_t, FreeEnvironmentStringsW> own(GetEnvironmentStringsW());
  for (const wchar_t* entry = own.get(); *entry != L'\0'; entry += std::wcslen(entry) + 1)
    put(entry);
  for (const auto& [name, value] : added) put(Widen(name + "=" + value));
  std::wstring block;
  for (const auto& [name, entry] : entries) block.append(entry) += L'\0';
  return block;
}

std::wstring CommandInterpreter() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  return folder + L"\\cmd.exe";
}

}  // namespace

Result<Invocation> PrepareInvocation(const Command& command) {
  const std::optional<fs::path> program = FindProgram(command.program);
  if (!program)
    return Fail(ErrorCode::kNotFound, "cannot run {}: there is no such program", command.program);
  if (const std::string extension = ExtensionOf(*program);
      extension != ".bat" && extension != ".cmd") {
    return Invocation{program->native(), Widen(CommandLine(*program, command.args, "\\\"")),
                      EnvironmentBlock(command.env)};
  }

  // Nothing escapes a percent sign on cmd.exe's command line, but it expands a variable only once.
  const std::string line = CommandLine(*program, command.args, "\"\"");
  if (line.find_first_of("\r\n") != std::string::npos) {
    return Fail(ErrorCode::kInvalid,
                "cannot run {}: a batch file cannot take an argument with a line break",
                command.program);
  }
  std::map<std::string, std::string> variables = command.env;
  variables["FLUX_COMMAND_LINE"] = line;
  return Invocation{CommandInterpreter(), L"cmd.exe /d /v:off /s /c \"%FLUX_COMMAND_LINE%\"",
                    EnvironmentBlock(variables)};
}

}  // namespace flux::os
