#pragma once

#include <string_view>

// Extension functions whose signatures clsan does not know. Programs look up many more than they call.
namespace clsan {

// Returns a stub that counts each call, notes what it may have done, and jumps on with all registers as they were.
void* WatchUnknownFunction(std::string_view name, void* address);

// Lists those that were called.
void NoteUnknownFunctions();

}  // namespace clsan
