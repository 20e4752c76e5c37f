#pragma once

#include <string_view>

// Descriptor 2 is not always standard error. Once that is closed, the next file that the program opens gets the number.
namespace clsan {

// Whatever it is now is where the process was told to write. Only the first call counts.
void NoteStandardError();
// The program has pointed it somewhere on purpose. Safe in a signal handler, and after vfork.
void NoteRedirection();
// A layer sees none of them.
void SetRedirectionsSeen(bool seen);

// To standard error, if there is one.
void Say(std::string_view text);
void Warn(std::string_view message);

}  // namespace clsan
