#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <vector>

#include "report/recording.h"

namespace clsan {

inline constexpr const char* kWithoutBands = "buffers without guard bands";
inline constexpr const char* kUseKernelChecks = "use --kernel-checks";
inline constexpr const char* kMayRace = "commands that may race with another";
inline constexpr const char* kUnwatchedDownloads = "destinations of non-blocking reads";
inline constexpr const char* kCompareEach = "with check=every-launch, up to 16 MB of each are compared";

// Every way in which a check can be left out. X(enumerator, what is counted, reason, remedy).
// clang-format off
#define CLSAN_SKIPS(X) \
  X(kGaveUp, kRestOfTheRun, "clsan ran out of memory and stopped checking", "") \
  X(kNoUnwinder, "stacks", "libunwind.so.8 is not installed", "install it (on Debian: libunwind8), or put the portable archive's lib/clsan back") \
  X(kNoSymbolizer, "source lines", "libdw.so.1 is not installed", "install it (on Debian: libdw1), or put the portable archive's lib/clsan back") \
  X(kUntracedPointers, "launches with pointers that led to no known object", "accesses through those were let pass", "") \
  X(kUnknownPointerArgument, "launches with a pointer argument to memory that clsan does not know", \
    "accesses through it were let pass", "") \
  X(kFaultBufferFull, "further faults of a kernel", "one launch reports at most 32 places", "mend those, and run again") \
  X(kFaultBufferUnread, "launches whose kernel checks were never read", "they were held up at the end, or failed", \
    "wait for them before the program ends") \
  X(kShadowGivenBack, "buffers whose unwritten bytes were taken for written", "device memory was short", "") \
  X(kSecondLoader, "look-ups in a second OpenCL loader", "its calls are seen only if it loads clsan as a layer", "") \
  X(kUnknownPython, "Python lines in stacks", "this version or build of Python is not known to clsan", "") \
  X(kUpdatedCommands, "updates of command buffers", "clsan does not follow changes to recorded commands", "") \
  X(kUnknownKernel, "launches of kernels that clsan did not see made", "their arguments are not known", "") \
  X(kUnsureArguments, "launches with arguments that may be buffers or numbers", \
    "neither the source nor the driver says which, so only the bands of those buffers are checked", \
    "build from source, or with -cl-kernel-arg-info") \
  X(kGuardsOff, kWithoutBands, "check=off", "") \
  X(kForeignMemory, kWithoutBands, "shared with another API, or made with a vendor's flags or properties", \
    kUseKernelChecks) \
  X(kMemoryShort, kWithoutBands, "too large to pad, or device memory was short", kUseKernelChecks) \
  X(kPaddingRefused, kWithoutBands, "the driver cannot make them as sub-buffers", kUseKernelChecks) \
  X(kImagesNeedPlainBuffers, kWithoutBands, "the driver would get an image over a padded buffer wrong", \
    "use --kernel-checks, or --driver-images-over-sub-buffers work if the program makes no image over a buffer") \
  X(kSeveralDevices, kWithoutBands, "their context has several devices, between which this driver may not move a padded buffer safely", \
    "use --kernel-checks, or a context for each device") \
  X(kHostPointer, kWithoutBands, \
    "they lie in the program's own memory (CL_MEM_USE_HOST_PTR), so launches are checked on a padded copy", "") \
  X(kBufferOverSvm, kWithoutBands, "SVM under a buffer has none from then on", kUseKernelChecks) \
  X(kOverrunsDropped, kWithoutBands, "this device drops writes outside a buffer before they reach a band", \
    kUseKernelChecks) \
  X(kOverrunsUnproven, kWithoutBands, "clsan has not seen a stray write reach a band on this device", kUseKernelChecks) \
  X(kNoFrontBand, "buffers with no band before their start", "this driver may lose the offset that one would need", \
    kUseKernelChecks) \
  X(kImageArgument, "launches with writable images or pipes", "these cannot have guard bands", \
    "for images, use --kernel-checks") \
  X(kStandInSampled, "launches on sub-buffers or host pointers", "a sample of them is checked", \
    "use check=every-launch, or --kernel-checks") \
  X(kStandInImpossible, "launches on sub-buffers or host pointers", \
    "volatile, overlapping, mapped, held up, replayed, in use on another queue, or no padded copy could be made", \
    kUseKernelChecks) \
  X(kReadOnlySampled, "launches on read-only buffers", "a sample of their contents is compared", kUseKernelChecks) \
  X(kUnlistedPointers, "launches that may reach any SVM or USM", \
    "only their arguments are checked when so many are alive", "list what they reach with clSetKernelExecInfo") \
  X(kMapEdges, "maps with an edge that was not watched", "it lies in memory that clsan cannot watch, or that was in other use", "") \
  X(kReadMapSampled, "read maps", "a sample of their contents is compared", kCompareEach) \
  X(kUploadSampled, "sources of non-blocking uploads", "a sample of their contents is compared", kCompareEach) \
  X(kUploadNotWatched, "sources of non-blocking uploads", "held up by a user event, or OpenCL may write them", "") \
  X(kTooManyLoans, "host memory of non-blocking transfers", "too many were pending at once", "") \
  X(kFreeNotSeen, "frees of host memory on loan", "clsan is not preloaded, or another allocator comes before it", \
    "use the launcher, and the C library's allocator or a shared one") \
  X(kDeleteNotSeen, "deletes of host memory on loan", "the program's allocator has an operator delete of its own", \
    "run with the C library's allocator") \
  X(kNotArmed, "launches before a buffer's bands were written", "it was mapped, or in use on another queue", \
    kUseKernelChecks) \
  X(kBandsLeftBehind, "buffers that went to another device before their check", \
    "they were held up or in other use, and the bands may not have gone with them", kUseKernelChecks) \
  X(kNeverInspected, "buffers whose last launches were not checked", "still mapped, held up or running at the end", \
    "unmap them and wait for their launches before the program ends") \
  X(kNotAwaited, "launches that were not checked before their call returned", \
    "they were held up by a user event, ran for over 10 seconds, may wait for the host, or were made in a callback", "") \
  X(kSpanNotSettled, "spans whose findings may have gone to a later one", \
    "at their end a queue was held up by a user event, or did not finish in 10 seconds", "wait for it inside the span") \
  X(kInspectionFailed, "band checks", "the driver failed a command", "") \
  X(kRaceUndecided, kMayRace, "which bytes a kernel touches could not be proved: its data or its branches decide that", \
    "no option decides that; order them with an event, or make sure yourself") \
  X(kRaceNoSource, kMayRace, "a kernel was not built from source, so its bytes are not known", \
    "use --kernel-checks, which turns off the binary caches of PyOpenCL and OpenCV, and delete any other such cache") \
  X(kRaceNoModel, kMayRace, "the rewriter is missing, or could not read a kernel's source as it was built for each device", \
    "use --kernel-checks, which reads headers at the build, and says what else is wrong") \
  X(kRaceWideArgument, kMayRace, "a kernel's bytes depend on an argument of more than 8 bytes", kUseKernelChecks) \
  X(kRaceBusyDriver, kMayRace, "the process ended before a kernel's source could be read, which may need an idle driver", \
    kUseKernelChecks) \
  X(kRaceNoTime, kMayRace, "comparing all of them would have taken too long", "use check=every-launch") \
  X(kRaceForgotten, kMayRace, "too many were pending at once", "wait for commands more often") \
  X(kRaceOtherOrder, kMayRace, "atomics, another API or an unknown extension may order them", "") \
  X(kRaceUnknownUse, kMayRace, \
    "a native kernel, another API, a stored or host pointer, or a mipmap hides which bytes one of them touches", "") \
  X(kRaceInReplay, kMayRace, "the commands of one command buffer are not compared with each other", \
    "record them for one in-order queue") \
  X(kDownloadLayout, kUnwatchedDownloads, "they cover no whole page, or have gaps between rows", "") \
  X(kDownloadEdges, kUnwatchedDownloads, "their first or last bytes share a page with other data", \
    "align them to a page") \
  X(kDownloadMemory, kUnwatchedDownloads, "they lie on the stack, in a map, or in shared memory", \
    "read into the heap") \
  X(kDownloadShared, kUnwatchedDownloads, "held up by a user event, or OpenCL may use them in other ways", "")
// clang-format on

enum class Skip {
#define X(enumerator, ...) enumerator,
  CLSAN_SKIPS(X)
#undef X
      kCount
};

// Takes no lock, so it is safe anywhere.
void NoteSkip(Skip skip, uint64_t count = 1);

// Takes back one that has come to have another reason.
void RetractSkip(Skip skip);

// What one command or map went without. Each counts once, however many arguments or edges share the reason.
class SkipSet {
 public:
  void Add(Skip skip) { bits_ |= uint64_t{1} << static_cast<int>(skip); }
  void Note(uint64_t count = 1) const {
    for (uint64_t left = bits_; left != 0; left &= left - 1) NoteSkip(static_cast<Skip>(std::countr_zero(left)), count);
  }

 private:
  static_assert(static_cast<int>(Skip::kCount) <= 64);
  uint64_t bits_ = 0;
};

// Those noted so far.
std::vector<Unchecked> Skips();
void ForgetSkips();

// What functions that clsan cannot see into may have done. The stubs in front of them set these bits.
enum Unseen : uint8_t {
  kUnseenCalls = 1,      // Made objects, used memory and waited. Checks that need the whole picture stand down.
  kUnseenArguments = 2,  // Replaced a kernel's arguments. Those that clsan has recorded are only guesses.
};
inline constinit std::atomic<uint8_t> unseen = 0;

inline void GoBlind() { unseen |= kUnseenCalls; }
inline bool Blind() { return unseen.load(std::memory_order_relaxed) & kUnseenCalls; }
inline bool ArgumentsUnseen() { return unseen.load(std::memory_order_relaxed) & kUnseenArguments; }

// The program has looked such a function up, and may yet call it.
void ExpectBlindness();
bool MayGoBlind();

// After an exception the ledger may be wrong, so clsan reports nothing more.
void GiveUp();
inline constinit std::atomic<bool> gave_up = false;
inline bool GaveUp() { return gave_up.load(std::memory_order_relaxed); }

}  // namespace clsan
