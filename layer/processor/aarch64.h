#pragma once

#include <ucontext.h>

#include <cstdint>
#include <cstring>
#include <optional>

namespace clsan::processor {

inline constexpr const char* kDlsymVersion = "GLIBC_2.17";
inline constexpr int kFramePointerRegister = 29;
inline constexpr bool kSignsReturnAddresses = true;

inline void RelaxWhileSpinning() { asm volatile("isb"); }  // Most cores do nothing for `yield`.

inline uintptr_t ReturnSlot(uintptr_t /*stack_pointer*/, uintptr_t frame_pointer) {
  return frame_pointer + sizeof(uintptr_t);
}

inline uintptr_t WithoutSignature(uintptr_t return_address) {
  // xpaclri, which does nothing on a core without pointer authentication.
  asm("mov x30, %0\n hint #7\n mov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

inline uintptr_t InterruptedInstruction(const ucontext_t& context) { return context.uc_mcontext.pc; }

// The exception's syndrome is one of a list of records. An emulator may leave it out.
inline std::optional<bool> IsWriteFault(const ucontext_t& context) {
  constexpr uint32_t kSyndromeMagic = 0x45535201;
  constexpr uint64_t kWriteBit = 1 << 6;
  struct {
    uint32_t magic;
    uint32_t size;
    uint64_t syndrome;
  } record{};
  const auto& records = context.uc_mcontext.__reserved;
  for (size_t place = 0; place + sizeof record <= sizeof records; place += record.size) {
    std::memcpy(&record, records + place, sizeof record);
    if (record.magic == kSyndromeMagic) return (record.syndrome & kWriteBit) != 0;
    if (record.size == 0) break;
  }
  return std::nullopt;
}

}  // namespace clsan::processor

// clang-format off
#define CLSAN_CALL_ON_STACK \
  "stp x29, x30, [sp, #-16]!\n" \
  ".cfi_def_cfa_offset 16\n" \
  ".cfi_offset x29, -16\n" \
  ".cfi_offset x30, -8\n" \
  "mov x29, sp\n" \
  ".cfi_def_cfa_register x29\n" \
  "mov sp, x2\n" \
  "blr x1\n" \
  "mov sp, x29\n" \
  ".cfi_def_cfa_register sp\n" \
  "ldp x29, x30, [sp], #16\n" \
  ".cfi_def_cfa_offset 0\n" \
  ".cfi_restore x29\n" \
  ".cfi_restore x30\n" \
  "ret\n"

// `hint #34` is `bti c`: an indirect call may land here, and so may a jump through x16 or x17.
#define CLSAN_ROUTE_DLSYM \
  "hint #34\n" \
  "stp x29, x30, [sp, #-32]!\n" \
  ".cfi_def_cfa_offset 32\n" \
  ".cfi_offset x29, -32\n" \
  ".cfi_offset x30, -24\n" \
  "mov x29, sp\n" \
  "stp x0, x1, [sp, #16]\n" \
  "bl ClsanRouteDlsym\n" \
  "mov x16, x0\n" \
  "ldp x0, x1, [sp, #16]\n" \
  "ldp x29, x30, [sp], #32\n" \
  ".cfi_def_cfa_offset 0\n" \
  ".cfi_restore x29\n" \
  ".cfi_restore x30\n" \
  "br x16\n"

// A call may use x9 to x17 as it likes, and passes nothing in them.
#define CLSAN_COUNTING_STUBS \
  ".set place, 0\n" \
  ".rept 128\n" \
  "hint #34\n" \
  "adrp x16, clsan_watched + place\n" \
  "add x16, x16, :lo12:clsan_watched + place\n" \
  "b 1f\n" \
  ".balign 32\n" \
  ".set place, place + 40\n" \
  ".endr\n" \
  "1: add x9, x16, #8\n" \
  "2: ldxr x10, [x9]\n" \
  "add x10, x10, #1\n" \
  "stxr w11, x10, [x9]\n" \
  "cbnz w11, 2b\n" \
  "ldr x9, [x16, #16]\n" \
  "ldrb w12, [x16, #24]\n" \
  "3: ldaxrb w10, [x9]\n" \
  "orr w10, w10, w12\n" \
  "stlxrb w11, w10, [x9]\n" \
  "cbnz w11, 3b\n" \
  "ldr x16, [x16]\n" \
  "br x16\n"
// clang-format on
