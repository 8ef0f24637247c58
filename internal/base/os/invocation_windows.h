// Turns a Command into what Windows starts: one program file, one line of text and one block of
// variables. For the Windows files of this folder only.
#pragma once

#include <string>

#include "internal/base/os/subprocess.h"

namespace flux::os {

struct Invocation {
  std::wstring program;
  std::wstring command_line;
  std::wstring environment;  // each entry ends with a null
};

// kNotFound if there is no such program. kInvalid if a batch file cannot be given the arguments.
Result<Invocation> PrepareInvocation(const Command& command);

}  // namespace flux::os
