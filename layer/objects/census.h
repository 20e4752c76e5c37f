#pragma once

#include "objects/object.h"

// The live objects of each creation site, sampled into the recording as the program runs. That one mechanism gives the
// timeline, `growth`, and a useful report after SIGKILL. There is no thread of its own: samples are taken in calls.
namespace clsan::census {

// The program has come to own the object, or has ceased to.
void Enter(Lock& lock, const Object& object);
void Leave(Lock& lock, const Object& object);

void NoteWait(Lock& lock);
void SampleNow(Lock& lock);

// In a forked child.
void Reset(Lock& lock);

}  // namespace clsan::census
