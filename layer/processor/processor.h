#pragma once

// All that depends on the processor. Each header defines the same names:
//
//   kDlsymVersion          the first version of the C library on that processor, which dlsym has had ever since
//   kFramePointerRegister  its number in DWARF
//   kSignsReturnAddresses  whether programs may have pointer authentication
//   RelaxWhileSpinning
//   ReturnSlot             where a call's return address lies, given the caller's stack pointer and the callee's frame
//                          pointer. It holds something else if the callee keeps no frame of the usual kind.
//   WithoutSignature       a return address as it is stored, made into a plain one
//   InterruptedInstruction, IsWriteFault   what a signal's context says; the second may not be known
//   CLSAN_CALL_ON_STACK    the body of a function (argument, function, top), through which exceptions pass
//   CLSAN_ROUTE_DLSYM      the body of dlsym: asks ClsanRouteDlsym, and jumps there with the same arguments and caller
//   CLSAN_COUNTING_STUBS   128 stubs of 32 bytes, one for each entry of clsan_watched (intercept/unknown_functions.cpp)
#if defined(__x86_64__)
#include "processor/x86_64.h"
#elif defined(__aarch64__)
#include "processor/aarch64.h"
#else
#error "clsan runs on x86-64 and aarch64"
#endif

// Both are string literals.
#define CLSAN_ASSEMBLY_FUNCTION(name, body)                                           \
  ".pushsection .text\n.balign 32\n.globl " name "\n.type " name ", %function\n" name \
  ":\n"                                                                               \
  ".cfi_startproc\n" body ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"
