// The provider's own writes of Flux's objects. install.h says when they are made.
#pragma once

#include <span>

#include "internal/bootstrap/delta.h"

namespace flux::bootstrap {

// Writes the marks of `delta` to what is already there, and empties `to_mark`.
Status Protect(const Task& task, Installation& installation, Delta& delta);

// Hands the provider's fields over to kustomize-controller in the objects that need it, so that the
// next apply of each, whoever makes it, removes the fields that were dropped. Changes no value.
Status HandOverFields(const Task& task, Delta& delta);

// Applies `objects` and `secrets` in one staged apply. An owned object that is created gets the
// marks, with `listed` as the root's list.
Status ApplyDirectly(const Task& task, const FluxBuild& build, const ObjectRefs& listed,
                     std::span<const PendingObject> objects,
                     std::span<const SecretChange> secrets = {});

}  // namespace flux::bootstrap
