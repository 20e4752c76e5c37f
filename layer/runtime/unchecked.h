#pragma once

#include <cstdint>
#include <vector>

#include "report/recording.h"

namespace clsan {

// Every way in which a check can be left out. X(enumerator, what, reason).
#define CLSAN_SKIPS(X)                                                                                               \
  X(kGaveUp, "the rest of the run", "clsan ran out of memory and stopped checking")                                  \
  X(kNoUnwinder, "stacks", "libunwind.so.8 is not installed")                                                        \
  X(kNoSymbolizer, "source lines", "libdw.so.1 is not installed")                                                    \
  X(kUntracedPointers, "launches with pointers that led to no known object", "accesses through those were let pass") \
  X(kLogbookFull, "further faults of a kernel", "one launch reports at most 32 places")                              \
  X(kLogbookUnread, "launches whose kernel checks were never read", "they were held up at the end")                  \
  X(kSecondLoader, "look-ups in a second OpenCL loader", "its calls are seen only if it loads clsan as a layer")     \
  X(kUnknownPython, "Python lines in stacks", "this version or build of Python is not known to clsan")               \
  X(kUpdatedCommands, "command buffers that were updated", "clsan does not follow changes to recorded commands")     \
  X(kGuardsOff, "buffers without guard bands", "check=off")                                                          \
  X(kForeignMemory, "buffers without guard bands",                                                                   \
    "shared with another API, or made with a vendor's flags or properties")                                          \
  X(kMemoryShort, "buffers without guard bands", "too large to pad, or device memory was short")                     \
  X(kPaddingRefused, "buffers without guard bands", "the driver cannot make them as sub-buffers")                    \
  X(kImageArgument, "launches with writable images or pipes", "these cannot have guard bands")                       \
  X(kStandInSampled, "launches on sub-buffers or host pointers",                                                     \
    "a sample of them is checked; see check=every-launch")                                                           \
  X(kStandInImpossible, "launches on sub-buffers or host pointers",                                                  \
    "too large, volatile, overlapping, mapped, held up, replayed, or in use on another queue")                       \
  X(kReadOnlySampled, "launches on read-only buffers", "a sample of their contents is compared")                     \
  X(kUnlistedPointers, "launches that may reach any SVM or USM",                                                     \
    "only their arguments are checked when so many are alive")                                                       \
  X(kBufferOverSvm, "SVM under a buffer", "it has no guard bands from then on")                                      \
  X(kMapEdges, "edges of maps", "they lie in memory that clsan cannot watch, or that was in other use")              \
  X(kReadMapSampled, "read maps", "a sample of their contents is compared")                                          \
  X(kUploadSampled, "sources of non-blocking uploads", "a sample of their contents is compared")                     \
  X(kUploadNotWatched, "sources of non-blocking uploads", "held up by a user event, or OpenCL may write them")       \
  X(kTooManyLoans, "host memory of non-blocking transfers", "too many were pending at once")                         \
  X(kFreeNotSeen, "frees of host memory on loan", "clsan is not preloaded, or another allocator comes before it")    \
  X(kDeleteNotSeen, "deletes of host memory on loan", "the program's allocator has an operator delete of its own")   \
  X(kNotArmed, "launches before a buffer's bands were written", "it was mapped, or in use on another queue")         \
  X(kNeverInspected, "buffers whose last launches were not checked", "still mapped, held up or running at the end")  \
  X(kInspectionFailed, "band checks", "the driver failed a command")

enum class Skip {
#define X(enumerator, ...) enumerator,
  CLSAN_SKIPS(X)
#undef X
      kCount
};

// Takes no lock, so it is safe anywhere.
void NoteSkip(Skip skip, uint64_t count = 1);

// Those noted so far.
std::vector<Unchecked> Skips();
void ForgetSkips();

// The program has a function that clsan cannot see into. It may make objects, use memory and wait, so checks that need
// the whole picture stand down.
void GoBlind();
bool Blind();

// After an exception the ledger may be wrong, so clsan reports nothing more.
void GiveUp();
bool GaveUp();

}  // namespace clsan
