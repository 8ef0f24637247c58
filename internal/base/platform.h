// What a port to another system has to look at. Everything else keeps to POSIX.
#pragma once

namespace flux {

// Frees the process from the libraries and settings of the machine that it runs on. Call it first,
// before any thread starts.
void PreparePlatform();

}  // namespace flux
