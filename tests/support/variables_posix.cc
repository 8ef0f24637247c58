#include "tests/support/scratch.h"

namespace flux::test {

void ScopedVariable::Set(const char* value) const {
  if (value == nullptr) {
    unsetenv(name_);
  } else {
    setenv(name_, value, 1);
  }
}

}  // namespace flux::test
