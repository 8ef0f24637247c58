// Running another program to its end.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "internal/base/context.h"

namespace flux::os {

struct Command {
  std::string program;  // looked up in PATH unless it names a directory too
  std::vector<std::string> args;
  std::map<std::string, std::string> env;     // laid over this process's environment
  size_t max_output_bytes = size_t{1} << 20;  // for each of the two streams
  std::string input;  // all of stdin; it must fit a pipe's buffer, as 4 KiB does
};

struct CommandResult {
  // kFailed for an exit status other than 0 or a signal, kInvalid for too much output, or the end
  // of the context. The message reads on from the program's name: "exited with status 1".
  Status outcome;
  std::string out;
  std::string err;
};

// No shell sees the arguments as anything but text. Kills the program if the context ends or it
// prints too much. An error means that it never started: kNotFound if there is no such program.
Result<CommandResult> RunCommand(const Context& context, const Command& command);

}  // namespace flux::os
