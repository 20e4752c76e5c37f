#include "support/own_stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <new>

#include "processor/processor.h"
#include "support/crashing.h"

// Not swapcontext, of which AddressSanitizer warns on the program's standard error. Exceptions pass through.
extern "C" void ClsanCallOnStack(void* argument, void (*function)(void*), void* top);
asm(".hidden ClsanCallOnStack\n" CLSAN_ASSEMBLY_FUNCTION("ClsanCallOnStack", CLSAN_CALL_ON_STACK));

namespace clsan {
namespace {

constexpr size_t kOwnStackBytes = 8 << 20;
constexpr size_t kGuardBytes = 64 << 10;

// One is kept, since a faulty loop raises its finding again and again.
constinit std::atomic<void*> spare = nullptr;

// A place further down the thread's stack, or null if that has too little room or is not the one in use. The gap is for
// the thread's live frames, in case this is a fiber whose stack is an array in one of them.
char* RoomOnThreadStack() {
  constexpr size_t kGapBytes = 256 << 10;
  constexpr size_t kLeastBytes = 1 << 20;
  static constinit thread_local void* lowest = nullptr;
  static constinit thread_local size_t size = 0;
  if (pthread_attr_t attributes; !lowest && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  const size_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(lowest);
  return room < size && room >= kGapBytes + kLeastBytes ? static_cast<char*>(lowest) + (room - kGapBytes) / 4096 * 4096
                                                        : nullptr;
}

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

void OnOwnStack(absl::FunctionRef<void()> action) {
  const auto run = [](void* called) { (*static_cast<absl::FunctionRef<void()>*>(called))(); };
  // A garbage collector may stop the thread at any time, and read from its stack pointer up to its stack's base.
  if (char* top = is_crashing ? nullptr : RoomOnThreadStack()) return ClsanCallOnStack(&action, run, top);
  const std::unique_ptr<void, void (*)(void*)> stack(TakeStack(), ReturnStack);
  ClsanCallOnStack(&action, run, static_cast<char*>(stack.get()) + kOwnStackBytes);
}

}  // namespace clsan
