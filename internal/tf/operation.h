#pragma once

#include "internal/base/context.h"
#include "internal/tf/diagnostics.h"
#include "internal/tf/private_data.h"

namespace flux::tf {

// One call from Terraform. It fails by returning an Error, or, to point at an attribute or report
// several problems, by adding errors to `diagnostics`. An exception also becomes an error.
struct Operation {
  // Has no deadline, and is cancelled when the user interrupts Terraform.
  Context context;
  Diagnostics diagnostics;
  // Of the resource concerned, if any.
  PrivateData private_data;
};

}  // namespace flux::tf
