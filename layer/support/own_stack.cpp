#include "support/own_stack.h"

#include <sys/mman.h>
#include <atomic>
#include <memory>
#include <new>

// Not swapcontext, of which AddressSanitizer warns on the program's standard error. Exceptions pass through.
extern "C" void ClsanCallOnStack(void* argument, void (*function)(void*), void* top);
asm(R"(
  .text
  .hidden ClsanCallOnStack
  .globl ClsanCallOnStack
  .type ClsanCallOnStack, @function
ClsanCallOnStack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size ClsanCallOnStack, . - ClsanCallOnStack
)");

namespace clsan {
namespace {

constexpr size_t kOwnStackBytes = 8 << 20;
constexpr size_t kGuardBytes = 64 << 10;

// One is kept, since a faulty loop raises its finding again and again.
constinit std::atomic<void*> spare = nullptr;

void* TakeStack() {
  if (void* stack = spare.exchange(nullptr)) return stack;
  void* stack = mmap(nullptr, kOwnStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack, kGuardBytes, PROT_NONE);
  return stack;
}

void ReturnStack(void* stack) {
  if (void* other = spare.exchange(stack)) munmap(other, kOwnStackBytes);
}

}  // namespace

void OnOwnStack(FunctionRef<void()> action) {
  const std::unique_ptr<void, void (*)(void*)> stack(TakeStack(), ReturnStack);
  ClsanCallOnStack(
      &action, [](void* called) { (*static_cast<FunctionRef<void()>*>(called))(); },
      static_cast<char*>(stack.get()) + kOwnStackBytes);
}

}  // namespace clsan
