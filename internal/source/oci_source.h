// The OCIRepository kind of source. root_source.h has the contracts of these functions.
//
// The login is the one in the source's own Secret. If that has none for the registry, it is the one
// in this machine's Docker configuration, which stands in for a cloud identity that only the
// cluster has.
#pragma once

#include <memory>

#include "internal/source/root_source.h"

namespace flux::source {

Result<std::shared_ptr<const RootSource>> OpenOciSource(const Context& context,
                                                        const RootSourceRequest& request,
                                                        WarningLog& warnings);

Result<Revision> ReadOciRevision(const Context& context, const Reader& reader,
                                 const document::Node& source);

Result<Revision> ReadLiveOciRevision(const Context& context, const Reader& reader,
                                     const document::Node& source);

}  // namespace flux::source
