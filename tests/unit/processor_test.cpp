#include "processor/processor.h"

#include <gtest/gtest.h>

#include <csignal>
#include <cstring>

namespace clsan::processor {
namespace {

// The scenarios meet real faults, but QEMU gives them no syndrome. These records are laid out by the kernel's header.
#ifdef __aarch64__
TEST(Processor, SyndromeTellsAWriteFromARead) {
  constexpr uint64_t kReadFault = 0x9200000f;
  constexpr uint64_t kWriteFault = 0x9200004f;
  ucontext_t context{};
  const _aarch64_ctx registers{FPSIMD_MAGIC, sizeof(fpsimd_context)};
  std::memcpy(context.uc_mcontext.__reserved, &registers, sizeof registers);
  EXPECT_EQ(IsWriteFault(context), std::nullopt);
  for (const uint64_t syndrome : {kReadFault, kWriteFault}) {
    const esr_context record{{ESR_MAGIC, sizeof record}, syndrome};
    std::memcpy(context.uc_mcontext.__reserved + registers.size, &record, sizeof record);
    EXPECT_EQ(IsWriteFault(context), syndrome == kWriteFault);
  }
}
#endif

TEST(Processor, ReturnAddressLiesInItsSlot) {
  const auto slot = ReturnSlot(reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
                               reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
  EXPECT_EQ(WithoutSignature(*reinterpret_cast<const uintptr_t*>(slot)),
            reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
}

}  // namespace
}  // namespace clsan::processor
