#include "core/ledger/records.h"

#include "support/text.h"

namespace clsan {

void Queue::AwaitFlushedCommands() const {
  if (!WaitsSkipFlushedCommands() || CallbackScope::Active()) return;
  cl_event marker = nullptr;
  if (Driver().clEnqueueMarkerWithWaitList(Get(), 0, nullptr, &marker) != CL_SUCCESS) return;
  Driver().clWaitForEvents(1, &OwnedEvent(marker).Get());
}

void Memory::Bury() {
  if (usage) usage->turns.reset();
  if (!storage) return;
  Storage& kept = storage.Edit();
  kept.parent_borrow.reset();
  kept.buffer_copy.reset();
  kept.allocation.reset();

  kept.last_unmapped.reset();
}

Turns* Memory::SamplingTurns() {
  if (!usage->turns && !Dead()) usage->turns = std::make_unique<Turns>();
  return usage->turns.get();
}

void Memory::Describe(Finding& finding) const {
#define X(flag) std::pair<cl_mem_flags, const char*>(CL_MEM_##flag, #flag)
  constexpr std::array kNames = {X(READ_WRITE),     X(READ_ONLY),       X(WRITE_ONLY),
                                 X(USE_HOST_PTR),   X(ALLOC_HOST_PTR),  X(COPY_HOST_PTR),
                                 X(HOST_READ_ONLY), X(HOST_WRITE_ONLY), X(HOST_NO_ACCESS)};
#undef X
  std::vector<std::string> names;
  for (const auto& [flag, name] : kNames) {
    if (flags & flag) names.emplace_back(name);
  }
  if (!names.empty()) finding.names.push_back(Join(names, "|"));
}

void Event::Describe(Finding& finding) const {
  constexpr std::string_view kEnqueue = "clEnqueue";
  const std::string_view call = made_by;
  if (call.starts_with(kEnqueue)) finding.names.emplace_back(call.substr(kEnqueue.size()));
  if (kernel) finding.kernels = {kernel->name};
}

}  // namespace clsan
