#pragma once

#include <ucontext.h>

#include <cstdint>
#include <optional>

namespace clsan::processor {

inline constexpr const char* kDlsymVersion = "GLIBC_2.2.5";
inline constexpr int kFramePointerRegister = 6;
inline constexpr bool kSignsReturnAddresses = false;

inline void RelaxWhileSpinning() { __builtin_ia32_pause(); }

inline uintptr_t ReturnSlot(uintptr_t stack_pointer, uintptr_t /*frame_pointer*/) {
  return stack_pointer - sizeof(uintptr_t);
}

inline uintptr_t WithoutSignature(uintptr_t return_address) { return return_address; }

inline uintptr_t InterruptedInstruction(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

inline std::optional<bool> IsWriteFault(const ucontext_t& context) {
  constexpr greg_t kWriteBit = 2;
  return (context.uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
}

}  // namespace clsan::processor

// clang-format off
#define CLSAN_CALL_ON_STACK \
  "push %rbp\n" \
  ".cfi_def_cfa_offset 16\n" \
  ".cfi_offset %rbp, -16\n" \
  "mov %rsp, %rbp\n" \
  ".cfi_def_cfa_register %rbp\n" \
  "mov %rdx, %rsp\n" \
  "call *%rsi\n" \
  "leave\n" \
  ".cfi_def_cfa %rsp, 8\n" \
  "ret\n"

#define CLSAN_ROUTE_DLSYM \
  "endbr64\n" \
  "push %rdi\n" \
  ".cfi_adjust_cfa_offset 8\n" \
  "push %rsi\n" \
  ".cfi_adjust_cfa_offset 8\n" \
  "push %rsi\n" \
  ".cfi_adjust_cfa_offset 8\n" \
  "call ClsanRouteDlsym\n" \
  "pop %rsi\n" \
  ".cfi_adjust_cfa_offset -8\n" \
  "pop %rsi\n" \
  ".cfi_adjust_cfa_offset -8\n" \
  "pop %rdi\n" \
  ".cfi_adjust_cfa_offset -8\n" \
  "jmp *%rax\n"

// A call may use %r10 and %r11 as it likes, and passes nothing in them.
#define CLSAN_COUNTING_STUBS \
  ".set place, 0\n" \
  ".rept 128\n" \
  "endbr64\n" \
  "lea clsan_watched + place(%rip), %r11\n" \
  "jmp 1f\n" \
  ".balign 32\n" \
  ".set place, place + 40\n" \
  ".endr\n" \
  "1: lock incq 8(%r11)\n" \
  "push %rax\n" \
  ".cfi_adjust_cfa_offset 8\n" \
  "mov 16(%r11), %r10\n" \
  "mov 24(%r11), %al\n" \
  "lock or %al, (%r10)\n" \
  "pop %rax\n" \
  ".cfi_adjust_cfa_offset -8\n" \
  "jmp *(%r11)\n"
// clang-format on
