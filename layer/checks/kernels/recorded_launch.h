#pragma once

#include "core/check.h"

// Launches in command buffers. Their arguments are fixed, so each is proved or given its copy once, when it is
// recorded.
namespace clsan::kernels {

cl_int RecordLaunch(Call& call, const LaunchRecording& recording);
void NoteReplay(Lock& lock, const Command& command);

}  // namespace clsan::kernels
