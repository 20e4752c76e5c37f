#include "checks/guards/stand_in.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checks/guards/allocation.h"
#include "checks/guards/schedule.h"
#include "recorder/unchecked.h"

namespace clsan::guards {
namespace {

// Empty unless it lives in the program's own memory.
Extent InHost(const Memory& memory) {
  if (memory.root->storage->host_pointer == 0) return {};
  return {memory.root->storage->host_pointer + memory.origin,
          memory.root->storage->host_pointer + memory.origin + memory.size};
}

// Programs pass constants and read-only file mappings without CL_MEM_READ_ONLY. The kernel ORs the word with zero for
// us, atomically, and tells of a fault instead of raising one.
bool IsWritable(uintptr_t address) {
  uint32_t nobody_waits = 0;
  return syscall(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, address & ~uintptr_t{3},
                 FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

}  // namespace

bool StandIn::IsSafe(Lock& lock, const Command& command, const Access& access) {
  const Memory& memory = *access.memory;
  const Extent host = InHost(memory);
  if (!access.launch->object || command.position.gated || Blind()) return false;
  // The kernel may be waiting for someone else to write it.
  if (access.Declared() && access.Declared()->points_to_volatile) return false;
  // SVM may hold pointers into itself.
  if (!host.Empty() && FindAllocation(lock, reinterpret_cast<void*>(host.begin))) return false;
  if (!host.Empty() && !(memory.flags & CL_MEM_READ_ONLY) && !(IsWritable(host.begin) && IsWritable(host.end - 1)))
    return false;
  return std::none_of(command.accesses.begin(), command.accesses.end(), [&](const Access& other) {
    const bool overlaps = (other.memory->root == memory.root && other.extent.Overlaps(access.extent)) ||
                          InHost(*other.memory).Overlaps(host);
    return other.memory != access.memory && overlaps;
  });
}

StandIn::StandIn(Command& command, Ref<Memory> original) : command_(command), original_(std::move(original)) {
  copy_->size = original_->size;
  copy_->flags = original_->flags & kKernelAccessFlags;
  copy_->context = original_->context;
  copy_->owner = original_->context;
  copy_->serial = original_->serial;
}

StandIn::~StandIn() {
  if (in_use_) SetArguments(original_->Get());
  if (!copy_->handle) return;
  Driver().clReleaseMemObject(copy_->Get());
  Lock lock;
  copy_->usage->pending.Add(lock, command_.queue->timeline->Everything(lock));
  Retire(lock, *copy_);
}

void StandIn::Allocate() {
  copy_->handle = CreatePaddedBuffer(copy_, nullptr);
  Lock lock;
  guard_ = GuardOf(lock, *copy_);
}

void StandIn::PlanCopyIn(Lock& /*lock*/, CommandChain& chain) {
  Bands()->stands_for = original_;
  if (copy_->usage->fence) command_.AlsoWaitFor(copy_->usage->fence->event);
  chain.Copy(original_->Get(), copy_->Get(), copy_->size, copied_in_);
}

void StandIn::Substitute() {
  in_use_ = copied_in_;
  if (in_use_) SetArguments(copy_->Get());
}

void StandIn::SetArguments(cl_mem handle) {
  for (Access& access : command_.accesses) {
    if (access.memory != original_.get()) continue;
    const bool set =
        Driver().clSetKernelArg(access.launch->object->Get(), access.argument, sizeof handle, &handle) == CL_SUCCESS;
    if (set || handle == original_->Get()) {
      access.on_stand_in = handle != original_->Get();
    } else {
      in_use_ = false;
      return SetArguments(original_->Get());
    }
  }
}

cl_int StandIn::CopyBack(SharedEvent& done) {
  if (!in_use_ || (original_->flags & CL_MEM_READ_ONLY)) return CL_SUCCESS;
  cl_event copied = nullptr;
  const auto copy = [&] {
    return Driver().clEnqueueCopyBuffer(command_.queue->Get(), copy_->Get(), original_->Get(), 0, 0, copy_->size, 1,
                                        &done->Get(), &copied);
  };
  cl_int error = copy();
  // The kernel's results must not be lost, and an idle driver has the most resources.
  if (error != CL_SUCCESS && Driver().clWaitForEvents(1, &done->Get()) == CL_SUCCESS) error = copy();
  if (error == CL_SUCCESS) done = std::make_shared<OwnedEvent>(copied);
  return error;
}

}  // namespace clsan::guards
