#pragma once

namespace flux::crypto {

// Keeps OpenSSL from using the machine's configuration and shared libraries. Call it in main(),
// before any thread starts.
void PrepareOpenSsl();

}  // namespace flux::crypto
