#include "core/waits.h"

#include "core/check.h"
#include "core/crashes.h"
#include "core/ledger/ledger.h"
#include "core/order/wait_notice.h"
#include "core/readbacks.h"

namespace clsan {

void BeforeWait(Queue& queue) { TellChecks<&Check::BeforeWait>(queue); }

void NoteBlocking(Lock& lock, Call& call, const VectorClock& gates) {
  if (gates.Empty()) return;
  TellChecks<&Check::Blocking>(lock, call, gates);
}

void NoteWait(Lock& lock) {
  TellChecks<&Check::Completed>(lock);
  WaitNotice::RunDue(lock);
}

void NoteFailure(Lock& lock, Call* call, Context* context, const Event* event, cl_int error) {
  // The program has asked for failures, and drivers differ in how far those spread.
  if (!context || context->has_cancelled) return;
  TellChecks<&Check::Failed>(lock, call, *context, event, error);
  context->has_failed = true;
}

void AfterWait() {
  CollectReadbacks(Patience::kBrief);
  BeforeReturn();
}

void BeforeReturn() {
  TellChecks<&Check::Returning>();
  crashes::StayInFrontNowAndThen();
}

void FinishChecks(Queue& queue) {
  TellChecks<&Check::FinishQueue>(queue);
  CollectReadbacks(Patience::kSettle);
}

void FinishAllChecks() {
  TellChecks<&Check::FinishEverything>();
  CollectReadbacks(Patience::kLast);
}

void FinishQueues() {
  std::vector<std::tuple<Ref<Queue>, std::shared_ptr<Borrow>, Ticket>> queues;
  {
    Lock lock;
    for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
      Queue* queue = As<Queue>(object.get());
      if (!queue || queue->on_device || queue->timeline->Next(lock).gated) continue;
      queues.emplace_back(queue, BorrowObject(lock, *queue), queue->timeline->Everything(lock));
    }
  }
  for (const auto& [queue, borrow, everything] : queues) Driver().clFlush(queue->Get());
  for (const auto& [queue, borrow, everything] : queues) {
    queue->AwaitFlushedCommands();
    if (Driver().clFinish(queue->Get()) != CL_SUCCESS) continue;
    Lock lock;
    MarkWaited(lock, everything);
    NoteWait(lock);
  }
}

}  // namespace clsan
