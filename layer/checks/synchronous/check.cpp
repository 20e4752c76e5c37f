// Has each launch checked before its call returns, so that a debugger stops in the call that is at fault.

#include "checks/enable.h"
#include "core/readbacks.h"
#include "core/unseen_wait.h"
#include "core/waits.h"

namespace clsan::synchronous {
namespace {

class Synchronous : public Check {
 public:
  void Enqueued(Command& command) override {
    if (!command.launch) return;
    Queue* queue = command.queue;
    if (!queue || CallbackScope::Active()) return NoteSkip(Skip::kNotAwaited);
    TellChecks<&Check::FinishQueue>(*queue);
    const std::optional<cl_int> status = WaitUnseen(*queue);
    if (!status) return NoteSkip(Skip::kNotAwaited);
    if (*status != CL_COMPLETE) {
      Call wait("a wait for its queue", command.call.Site());
      Lock lock;
      NoteFailure(lock, &wait, queue->context, nullptr, *status);
    }
    CollectReadbacks(Patience::kSettle);
  }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& settings) {
  return settings.synchronous ? std::make_unique<Synchronous>() : nullptr;
}

}  // namespace clsan::synchronous
