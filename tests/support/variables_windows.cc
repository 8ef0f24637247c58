#include "tests/support/scratch.h"

namespace flux::test {

void ScopedVariable::Set(const char* value) const {
  _putenv_s(name_, value == nullptr ? "" : value);
}

}  // namespace flux::test
