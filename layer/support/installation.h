#pragma once

#include <filesystem>

namespace clsan {

// The folder that has bin, lib and libexec, whatever link or relative path this library or command was started by.
const std::filesystem::path& InstallPrefix();

}  // namespace clsan
