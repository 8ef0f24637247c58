#pragma once

#include <functional>
#include <memory>

#include "internal/delivery/delivery.h"
#include "internal/delivery/forge/forge.h"
#include "internal/source/git_settings.h"

namespace flux::delivery {

using ForgeOpener =
    std::function<Result<std::unique_ptr<forge::Forge>>(const source::GitSettings&)>;

// git_mode = "pull_request": each change is a commit on the resource's request branch, and a pull
// request from there. The branch's name is all that ties a request to its resource, so any run
// finds the request of an earlier one, and a resource never has two that are open.
std::shared_ptr<const Delivery> NewPullRequestDelivery();
std::shared_ptr<const Delivery> NewPullRequestDeliveryWith(ForgeOpener open_forge);

}  // namespace flux::delivery
