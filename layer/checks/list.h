#pragma once

// Each check is a folder of this name, which defines NAME::MakeCheck. Hooks are called in this order; growth
// comes late, so that its samples have what the others have counted.
// clang-format off
#define CLSAN_CHECKS(X) \
  X(bounds) \
  X(downloads) \
  X(guards) \
  X(kernels) \
  X(maps) \
  X(uninitialized) \
  X(loans) \
  X(stranded) \
  X(races) \
  X(refusals) \
  X(growth) \
  X(synchronous)
// clang-format on

// What they and the ledger can find. X(enumerator, name, severity, meaning). The names are part of the JSON and
// suppression formats.
#define CLSAN_FINDING_KINDS(X)                                                                                         \
  X(kLeak, "leak", kError, "An object, allocation or mapping that the program still owns at exit.")                    \
  X(kOverRelease, "over-release", kError, "A release, free or unmap too many.")                                        \
  X(kUseAfterRelease, "use-after-release", kError, "A dead handle passed to a call, or bound to a launched kernel.")   \
  X(kInvalidHandle, "invalid-handle", kError, "A handle of the wrong type, or an interior pointer given to a free.")   \
  X(kOutOfBoundsWrite, "out-of-bounds-write", kError, "A write outside a memory object.")                              \
  X(kOutOfBoundsTransfer, "out-of-bounds-transfer", kError,                                                            \
    "A read, write, copy, fill or map whose range leaves the object.")                                                 \
  X(kWriteToReadOnly, "write-to-read-only", kError,                                                                    \
    "A write to a read-only buffer by a kernel, or through a read map.")                                               \
  X(kUseWhileMapped, "use-while-mapped", kError, "A command that conflicts with an open map.")                         \
  X(kFreedWhileInUse, "freed-while-in-use", kError, "Host memory or SVM freed while OpenCL may still use it.")         \
  X(kHostMemoryChanged, "host-memory-changed", kWarning, "An upload's source changed before the program waited.")      \
  X(kUninitializedRead, "uninitialized-read", kWarning, "A read of memory that nothing can have written.")             \
  X(kGrowth, "growth", kWarning, "A site whose live objects keep rising, though all are released in the end.")         \
  X(kStrandedUserEvent, "stranded-user-event", kWarning, "A user event never completed, while commands wait on it.")   \
  X(kOutOfBoundsRead, "out-of-bounds-read", kError, "A read outside a memory object or an array, by a kernel.")        \
  X(kReadFromWriteOnly, "read-from-write-only", kError, "A read of a write-only buffer by a kernel.")                  \
  X(kMisalignedAccess, "misaligned-access", kError,                                                                    \
    "An access by a kernel through a pointer that is off its alignment.")                                              \
  X(kWrongProof, "wrong-proof", kError, "A bad access that clsan had proved impossible, seen with verify_proofs.")     \
  X(kCommandRace, "command-race", kError, "Two commands that nothing orders touch the same bytes, and one writes.")    \
  X(kInvalidCall, "invalid-call", kWarning, "A call that the driver refused, or a command that failed on the device.") \
  X(kHostRace, "host-race", kWarning, "The program used a non-blocking read's destination before it had waited.")      \
  X(kDataRace, "data-race", kError, "Two work-items that nothing orders touch the same bytes, and one writes.")        \
  X(kBarrierDivergence, "barrier-divergence", kError, "A barrier that only a part of a work-group reaches.")           \
  X(kNotANumber, "not-a-number", kWarning, "A launch stored a NaN that it was not given.")
