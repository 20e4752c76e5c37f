#include "checks/kernels/recorded_launch.h"

#include "checks/kernels/arguments.h"
#include "checks/kernels/coverage.h"
#include "checks/kernels/detectors/launch_shadows.h"
#include "checks/kernels/route.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

struct RecordedLaunch {
  Refusal refusal;
  std::shared_ptr<CheckedKernel> checked;
  std::shared_ptr<const proof::Verdict> verdict;
  SkipSet skips;
  bool is_proved = false;
  std::vector<const char*> omissions;
  std::shared_ptr<OwnedKernel> copy;
  // All replays add to it. It has no table of allocations, which could be stale by then.
  std::optional<FaultBuffer> fault_buffer;
};

cl_int RecordCopy(Call& call, const LaunchRecording& recording, Route& route, RecordedLaunch& recorded) {
  const Kernel& kernel = recording.kernel;
  std::optional<LaunchFacts> facts = route.PrepareCopy(call.Site(), recorded.skips);
  const std::shared_ptr<OwnedBuffer> buffer = NewFaultBufferBuffer(*kernel.context, nullptr);
  if (!facts || !buffer || !SetFaultBuffer(kernel, route.Copy(), buffer->Get(), 1)) return CL_OUT_OF_RESOURCES;
  const LaunchShadows shadows(route.watch);
  if (!shadows.SetArguments(route.Copy(), route.CountArguments(), buffer->Get())) return CL_OUT_OF_RESOURCES;
  recorded.omissions = shadows.Omissions();
  // An update would leave the regions behind. It gets here only because the program's variables live in the copy.
  if (recording.may_change && !SetArguments(kernel, route.checked->description, route.Copy(), nullptr, recorded.skips))
    return CL_OUT_OF_RESOURCES;
  const cl_int error = recording.record(route.Copy(), route.LocalSize());
  if (error != CL_SUCCESS) return error;
  recorded.copy = route.TakeCopy();
  recorded.fault_buffer = {.facts = std::move(*facts), .buffer = buffer, .reported = std::make_shared<ReportedHits>()};
  return error;
}

}  // namespace

cl_int RecordLaunch(Call& call, const LaunchRecording& recording) {
  Route route(recording.kernel, recording.queue, recording.launch, recording.may_change);
  const auto recorded = std::make_shared<RecordedLaunch>();
  cl_int error = CL_OUT_OF_RESOURCES;
  if (route.Copy()) {
    error = RecordCopy(call, recording, route, *recorded);
    if (error != CL_SUCCESS) route.Refuse({Cat("the driver did not record the checked copy: error ", error)});
  }
  if (error != CL_SUCCESS && !route.IsBoundToCopy()) error = recording.record(recording.kernel.Get(), nullptr);
  if (error != CL_SUCCESS) return error;
  route.Commit();
  if (recording.may_change && !route.refusal) route.Refuse({kMayBeUpdated, "enqueue it directly"});
  recorded->refusal = route.refusal;
  recorded->checked = route.checked;
  recorded->verdict = route.verdict;
  recorded->is_proved = route.verdict && route.verdict->IsProved() && !route.watch.needs_copy;
  recording.launch.kept = recorded;
  return error;
}

// To the report it is one launch, which is checked if all of its kernels are.
void NoteReplay(Lock& lock, const Command& command) {
  bool is_checked = true;
  bool is_proved = true;
  for (const Launch& launch : *command.replayed) {
    const auto* recorded = static_cast<const RecordedLaunch*>(launch.kept.get());
    is_checked = is_checked && recorded && !recorded->refusal && command.queue;
    if (!recorded || !command.queue) continue;
    if (recorded->refusal) {
      NoteUncheckedKernel(lock, *launch.kernel, recorded->refusal);
      continue;
    }
    is_proved = is_proved && recorded->is_proved;
    for (const char* omission : recorded->omissions) NoteUncheckedPart(lock, *launch.kernel, omission);
    recorded->skips.Note();
    NoteCheckedKernel(lock, *launch.kernel, *recorded->checked, *recorded->verdict);
    if (recorded->fault_buffer) AwaitReplay(lock, *recorded->fault_buffer, command);
  }
  if (is_checked) CountCheckedLaunches(lock, 1, is_proved);
}

}  // namespace clsan::kernels
