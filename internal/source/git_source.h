// The GitRepository kind of source. root_source.h has the contracts of these functions.
#pragma once

#include <memory>

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/document/node.h"
#include "internal/source/reader.h"
#include "internal/source/revision.h"
#include "internal/source/root_source.h"

namespace flux::source {

Result<std::shared_ptr<const RootSource>> OpenGitSource(const Context& context,
                                                        const RootSourceRequest& request,
                                                        WarningLog& warnings);

Result<Revision> ReadGitRevision(const Context& context, const Reader& reader,
                                 const document::Node& source);

Result<Revision> ReadLiveGitRevision(const Context& context, const Reader& reader,
                                     const document::Node& source);

}  // namespace flux::source
