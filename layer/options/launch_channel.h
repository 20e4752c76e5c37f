#pragma once

// How the launcher and the processes under it find each other.
namespace clsan {

// Names a folder that the launcher keeps for as long as it waits. While it exists, the launcher prints the report and
// sets the exit status. Its last component starts the name of each recording of that run.
inline constexpr const char* kRunFolderVariable = "CLSAN_RUN_FOLDER";

}  // namespace clsan
