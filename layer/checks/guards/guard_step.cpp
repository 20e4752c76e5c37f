#include "checks/guards/guard_step.h"

#include "checks/guards/allocation.h"
#include "checks/guards/schedule.h"
#include "core/readbacks.h"
#include "core/sampling.h"
#include "recorder/unchecked.h"
#include "support/clock.h"

namespace clsan::guards {
namespace {

using Use = Access::Use;

// At a kernel's first launch, whatever the budget: of a read-only object, and of one that needs a stand-in.
constexpr size_t kFreelyCompared = 1 << 20;
constexpr size_t kFreelyCopied = 64 << 20;
// The record of each is kept until the bands are read.
constexpr size_t kMostScanned = 4096;

bool RunsAlone(const Queue& queue) {
  return queue.timeline->InOrder() && (!queue.context || queue.context->queues.size() < 2);
}

Extent Window(size_t size, uint32_t visit) {
  const size_t begin = visit % ((size - 1) / kSampleWindow + 1) * kSampleWindow;
  return {begin, std::min(begin + kSampleWindow, size)};
}

bool IsReadOnlyArgument(const Access& access) {
  return access.launch && !access.launch->checks_itself && access.use != Use::kGuessed &&
         (access.memory->flags & CL_MEM_READ_ONLY);
}

// The compiler refuses a store through it, short of a cast.
bool IsConst(const Access& access) {
  const Parameter* parameter = access.Declared();
  return parameter && (parameter->points_to_const || parameter->is_read_only_object);
}

}  // namespace

std::optional<uint32_t> GuardStep::TakeTurn(Lock& lock, Sampled check, Memory& memory, size_t bytes, bool free) const {
  if (care_ == Care::kRoutine && ReadbacksBackedUp()) {
    command_.LimitPlan(CoarseMs() + 1);
    return std::nullopt;
  }
  const Budget::Duration cost = 3 * InspectionCost({.band = 4096}) + CostOfCopying(bytes);
  const bool paid = free || care_ >= Care::kScanned || (care_ != Care::kRoutine && SpendOnNewShape(lock, cost));
  uint64_t retry_ms = 0;
  const auto visit =
      Sample(lock, check, memory.SamplingTurns(), command_.call.Site(), paid ? Budget::Duration() : cost, &retry_ms);
  command_.LimitPlan(retry_ms);
  return visit;
}

// The part of a read-only object to compare round this launch. It may be empty.
Extent GuardStep::ChooseWindow(Lock& lock, Memory& memory) const {
  if (care_ == Care::kFirstLaunch) return {0, std::min(memory.size, kFreelyCompared)};
  const auto visit = TakeTurn(lock, Sampled::kReadOnly, memory, std::min(memory.size, kSampleWindow), /*free=*/false);
  return visit ? Window(memory.size, *visit) : Extent{};
}

CommandChain& GuardStep::On(std::optional<CommandChain>& chain) {
  return chain ? *chain : chain.emplace(*command_.queue, CommandChain::Start::kAfterWaitList);
}

// A command waits for clsan's own only if it already waits for what those follow. Else a kernel that runs beside it,
// and waits for it, would hang.
void GuardStep::FollowFences(Lock& lock) {
  const Ref<Timeline>& timeline = command_.queue->timeline;
  for (const Access& access : command_.accesses) {
    Memory& root = *access.memory->root;
    const Fence* fence = root.usage->fence.get();
    if (!fence || (fence->follows.timeline == timeline && timeline->InOrder())) continue;
    if (access.use == Use::kFrees || access.extent.Overlaps(fence->copied_back) ||
        Precedes(lock, fence->follows, command_.position)) {
      command_.AlsoWaitFor(fence->event);
    } else if (root.padding && (access.launch || access.MayWrite() || access.use >= Use::kMaps)) {
      ++GuardOf(lock, root)->unfenced_commands;
    }
  }
}

bool NeedsGuardStep(Lock& lock, const Command& command) {
  if (!command.queue) return true;

  return std::any_of(command.accesses.begin(), command.accesses.end(), [&](const Access& access) {
    const Guard* guard = GuardOf(lock, *access.memory->root).get();
    return access.memory->root->usage->fence || access.launch ||
           (guard && (access.use == Use::kFrees || access.use == Use::kDiscards || access.use == Use::kMoves ||
                      guard->HasCopiesPerDevice() ||
                      (!guard->Armed() && (!RunsAlone(*command.queue) || command.position.gated))));
  });
}

GuardStep::GuardStep(Lock& lock, Command& command) : command_(command) {
  if (!command.queue) return;
  FollowFences(lock);
  if (command.position.gated) PlanEarlyArming(lock);
  command.launch ? PlanLaunch(lock) : PlanTransfer(lock);
}

void GuardStep::PlanTransfer(Lock& lock) {
  for (Access& access : command_.accesses) {
    if (access.use == Use::kFrees || access.use == Use::kDiscards || access.use == Use::kMoves)
      PlanInspectionFirst(lock, access);
    if (access.MayWrite() || access.use == Use::kMaps) PlanLeavingDevice(lock, access);
  }
  // A launch on another queue, or beside it on this one, would find the memory in use.
  if (command_.blocking || RunsAlone(*command_.queue)) return;
  for (const Access& access : command_.accesses) {
    Memory& root = *access.memory->root;
    const Ref<Guard>& guard = GuardOf(lock, root);
    if (access.TouchesContents() && guard && !guard->Armed() && NeedsArming(*guard) &&
        std::count(armed_here_.begin(), armed_here_.end(), guard) == 0 &&
        claims_.TryClaim(lock, root, command_.position, 1))
      PlanBands(lock, guard, /*inspect=*/false);
  }
}

// Also for a launch that cannot reach the bands. If no command has named a padded buffer, NVIDIA's driver copies all of
// its sub-buffer to the host when that is released.
void GuardStep::PlanArming(Lock& lock) {
  for (Memory* root : command_.roots) {
    if (root->IsPointer()) continue;
    const Ref<Guard>& guard = GuardOf(lock, *root);
    if (guard && NeedsArming(*guard) && claims_.TryClaim(lock, *root, command_.position, 1))
      PlanBands(lock, guard, /*inspect=*/false);
  }
}

void GuardStep::PlanLaunch(Lock& lock) {
  const auto is_proved = [](const Access& access) { return !access.launch || access.launch->is_proved; };
  if (command_.launch->is_proved && std::all_of(command_.accesses.begin(), command_.accesses.end(), is_proved))
    return PlanArming(lock);
  care_ = CareFor(lock, command_);
  if (care_ != Care::kRoutine) command_.LimitPlan(0);
  absl::InlinedVector<RootUse, 6> uses(command_.roots.size());
  for (const Access& access : command_.accesses) {
    const Memory& root = *access.memory->root;
    if (access.launch && !access.launch->checks_itself && access.use != Use::kGuessed &&
        (access.memory->IsView() || !access.memory->padding) && CanHaveStandIn(*access.memory))
      PlanStandIn(lock, access);
    RootUse& use = uses[access.root];
    use.launched |= !is_proved(access) && !(root.moves_when_read && access.use == Use::kGuessed);
    use.written |= access.MayWrite();
    if (IsReadOnlyArgument(access) && access.memory == &root && root.IsLinear() && !root.storage->host_pointer)
      use.read_only = &access;
  }
  for (size_t i = 0; i < uses.size(); ++i) PlanRoot(lock, *command_.roots[i], uses[i]);
}

// For any command, since a launch that follows it will find the memory in use.
void GuardStep::PlanEarlyArming(Lock& lock) {
  for (Memory* root : command_.roots) {
    if (!root->padding || root->padding->armed) continue;
    if (!early_) early_ = std::make_unique<EarlyArming>(lock, command_);
    early_->Plan(lock, claims_, *root);
    armed_here_.push_back(GuardOf(lock, *root));
  }
}

// The command may leave the bands behind, or lose them.
void GuardStep::PlanInspectionFirst(Lock& lock, Access& access) {
  const Ref<Guard>& guard = GuardOf(lock, *access.memory->root);
  if (!guard) return;
  const bool in_place = access.memory->context->profile.maps == Maps::kInPlace;
  if (access.use == Use::kMoves && (in_place || access.memory->IsPointer())) return;
  if (access.use == Use::kMoves) guard->armed_on = nullptr;
  if (guard->suspects.Empty()) return;
  if (!TryInspectionFirst(lock, access) && access.use == Use::kDiscards) access.use = Use::kMaps;
}

// A write on another device may make that device's copy the valid one, whose bands nobody has written.
void GuardStep::PlanLeavingDevice(Lock& lock, const Access& access) {
  const Ref<Guard>& guard = GuardOf(lock, *access.memory->root);
  if (!guard || !guard->Armed() || !guard->HasCopiesPerDevice() || guard->armed_on == command_.queue->device) return;
  guard->SetArmed(false);
  if (guard->suspects.Empty() || TryInspectionFirst(lock, access)) return;
  guard->suspects = {};
  Relist(lock, guard, nullptr);
  NoteSkip(Skip::kBandsLeftBehind);
}

bool GuardStep::TryInspectionFirst(Lock& lock, const Access& access) {
  Memory& root = *access.memory->root;
  // The map that is on its way does not count against its own claim.
  const uint32_t own_maps = access.use == Use::kDiscards || access.use == Use::kMaps ? 1 : 0;
  root.usage->open_maps -= own_maps;
  const bool claimed = !command_.position.gated && claims_.TryClaim(lock, root, command_.position, 1);
  root.usage->open_maps += own_maps;
  if (claimed) On(before_).Inspect(lock, GuardOf(lock, root));
  return claimed;
}

void GuardStep::PlanStandIn(Lock& lock, const Access& access) {
  const auto same = [&](const StandIn& stand_in) { return stand_in.Original().get() == access.memory; };
  if (std::any_of(stand_ins_.begin(), stand_ins_.end(), same)) return;
  // Copying back what the kernel only reads could undo another's write, and not doing so could lose one through a cast.
  const bool matters = !IsConst(access);
  if (!matters && !IsReadOnlyArgument(access)) return;
  const size_t size = access.memory->size;
  const bool free = care_ == Care::kFirstLaunch && size <= (matters ? kFreelyCopied : kFreelyCompared);
  const std::optional<uint32_t> visit = TakeTurn(lock, Sampled::kStandIn, *access.memory, size, free);
  if (!visit) {
    if (matters) command_.skips.Add(Skip::kStandInSampled);
  } else if (StandIn::IsSafe(lock, command_, access) &&
             claims_.TryClaim(lock, *access.memory->root, command_.position, 1)) {
    StandIn& stand_in = stand_ins_.emplace_back(command_, access.memory);
    if (IsReadOnlyArgument(access)) stand_in.compared = Window(size, *visit);
    if (IsReadOnlyArgument(access) && matters && size > kSampleWindow) command_.skips.Add(Skip::kReadOnlySampled);
  } else if (matters) {
    command_.skips.Add(Skip::kStandInImpossible);
  }
}

bool GuardStep::NeedsArming(const Guard& guard) const {
  return !command_.position.gated && guard.NeedsArmingOn(command_.queue->device);
}

bool GuardStep::CanScan(Lock& /*lock*/, const Guard& guard) {
  Context& context = *guard.memory->context;
  // A command buffer's launches cannot be told apart. And the scan kernel is given back with the context's last
  // release.
  if (!ScanKernel::Suits(guard) || NeedsArming(guard) || !guard.suspects.all_scanned || !command_.launch->object ||
      !context.Owned() || guard.suspects.scanned.size() >= kMostScanned)
    return false;
  std::shared_ptr<ScanKernel>& scan_kernel = guard.Home().scan_kernel;
  if (!scan_kernel) scan_kernel = std::make_shared<ScanKernel>(context.Get());
  scan_kernel_ = scan_kernel;
  return scan_kernel->Ready();
}

void GuardStep::PlanRoot(Lock& lock, Memory& root, const RootUse& use) {
  const auto [read_only, launched, written] = use;
  const Ref<Guard>& guard = GuardOf(lock, root);
  if (care_ == Care::kScanned && launched && !read_only && guard && CanScan(lock, *guard) &&
      claims_.TryClaim(lock, root, command_.position, 1)) {
    On(after_);
    return to_scan_.push_back(guard);
  }
  const bool comparable = read_only && guard && !written && !root.IsFineGrained() && !command_.position.gated &&
                          (care_ != Care::kRoutine || !IsConst(*read_only));
  const Extent window = comparable ? ChooseWindow(lock, root) : Extent{};
  // Straight behind a launch is the only place for such a check.
  const bool takes_turn = launched && root.moves_when_read && guard && care_ == Care::kRoutine &&
                          !command_.position.gated && TakeTurn(lock, Sampled::kSharedUsm, root, 0, /*free=*/false);
  const bool inspect = care_ != Care::kRoutine || !window.Empty() || takes_turn;
  const bool planned =
      launched && guard && (inspect || NeedsArming(*guard)) && claims_.TryClaim(lock, root, command_.position, 1);
  if (planned) PlanBands(lock, guard, inspect, read_only, window);
  if (read_only && guard && !IsConst(*read_only) && (!planned || window.Size() < root.size))
    command_.skips.Add(Skip::kReadOnlySampled);
}

void GuardStep::PlanBands(Lock& lock, const Ref<Guard>& guard, bool inspect, const Access* read_only, Extent window) {
  // Clears earlier launches first, so that a hit names this one alone.
  if (guard->Armed() && !guard->suspects.Empty()) On(before_).Inspect(lock, guard);
  if (NeedsArming(*guard)) {
    On(before_).Arm(lock, guard);
    armed_here_.push_back(guard);
  }
  std::shared_ptr<Contents> contents;
  if (read_only && !window.Empty()) {
    const Launch& launch = *read_only->launch;
    contents.reset(new Contents{read_only->memory,
                                {.kernel = launch.kernel,
                                 .site = command_.call.Site(),
                                 .argument = read_only->argument,
                                 .range = launch.range,
                                 .only = launch.record},
                                guard->layout.Origin() + window.begin,
                                std::vector<uint8_t>(window.Size()),
                                std::vector<uint8_t>(window.Size())});
    On(before_).Capture(lock, guard, contents);
  }
  if (inspect) On(after_).Inspect(lock, guard, std::move(contents));
}

void GuardStep::BeforeEnqueue() {
  if (early_) early_->Run();
  if (scan_kernel_) scan_kernel_->Prepare();
  if (before_ || !stand_ins_.empty()) RunChainBefore();
  if (command_.blocking) claims_.End();
}

void GuardStep::RunChainBefore() {
  for (StandIn& stand_in : stand_ins_) stand_in.Allocate();
  if (stand_ins_.remove_if([](const StandIn& stand_in) { return !stand_in.Bands(); }) > 0)
    command_.skips.Add(Skip::kStandInImpossible);
  Ticket follows;
  {
    Lock lock;
    follows = command_.queue->timeline->Everything(lock);
    for (StandIn& stand_in : stand_ins_) {
      const Access& access = *std::find_if(command_.accesses.begin(), command_.accesses.end(),
                                           [&](const Access& one) { return one.memory == stand_in.Original().get(); });
      stand_in.PlanCopyIn(lock, On(before_));
      PlanBands(lock, stand_in.Bands(), /*inspect=*/true, &access, stand_in.compared);
    }
  }
  if (before_) prepared_ = before_->Run(command_.wait_list, follows);
  if (prepared_ && !command_.queue->timeline->InOrder()) command_.AlsoWaitFor(prepared_);
  for (StandIn& stand_in : stand_ins_) stand_in.Substitute();
}

cl_int GuardStep::CopyBack(SharedEvent& done) {
  for (StandIn& stand_in : stand_ins_) {
    if (const cl_int error = stand_in.CopyBack(done); error != CL_SUCCESS) return error;
  }
  return CL_SUCCESS;
}

void GuardStep::Suspect(Lock& lock, const Access& access, const Ref<Guard>& guard) {
  if (!guard->Armed() || !command_.queue) {
    command_.LimitPlan(0);
    return command_.skips.Add(Skip::kNotArmed);
  }
  const Launch& launch = *access.launch;
  const size_t place = AddSuspects(
      lock, guard, *command_.queue,
      {.kernel = *launch.kernel, .site = command_.call.Site(), .widest = launch.range, .only = launch.record.get()},
      access.argument);
  // Once for each launch, though the buffer may be several of its arguments.
  if (std::erase(to_scan_, guard) > 0 && place < guard->suspects.listed.size()) {
    after_->Scan(scan_kernel_, {guard, guard->padding, static_cast<uint32_t>(guard->suspects.scanned.size())});
    guard->suspects.scanned.push_back({place, launch.record});
  } else if (!after_ || !after_->Scans(*guard)) {
    guard->suspects.all_scanned = false;
  }
}

void GuardStep::Accepted(Lock& lock) {
  for (const Access& access : command_.accesses) {
    Memory& memory = *access.memory;
    if (access.use == Use::kFrees && memory.padding) Discard(lock, TakeGuard(lock, memory));
    if (!access.launch || access.launch->is_proved) continue;
    if (!access.launch->checks_itself && !memory.IsLinear() && !(memory.flags & CL_MEM_READ_ONLY) && !IsConst(access))
      command_.skips.Add(Skip::kImageArgument);
    if (access.use == Use::kGuessed && access.argument != kIndirect && !ArgumentsUnseen())
      command_.skips.Add(Skip::kUnsureArguments);
    if (!access.on_stand_in && memory.root->padding) Suspect(lock, access, GuardOf(lock, *memory.root));
    for (const StandIn& stand_in : stand_ins_) {
      if (stand_in.Original().get() != access.memory) continue;
      stand_in.InUse() ? Suspect(lock, access, stand_in.Bands()) : command_.skips.Add(Skip::kStandInImpossible);
    }
  }
  const Launch* launch = command_.launch;
  ContextGuards* guards = launch && launch->reaches_unlisted_pointers && !launch->is_proved && command_.queue
                              ? FindGuards(command_.queue->context)
                              : nullptr;
  if (!guards) return;
  command_.skips.Add(Skip::kUnlistedPointers);
  guards->roaming.Add({*launch->kernel, command_.call.Site(), launch->range}, kIndirect);
}

void GuardStep::Refused(Lock& /*lock*/) {
  // No command of the program's follows the writes, so nothing would order a check after them,
  for (const Ref<Guard>& guard : armed_here_) guard->SetArmed(false);
  // nor tell the program when it may free the memory that they use.
  if (prepared_ && !CallbackScope::Active())
    AfterUnlock([prepared = prepared_] { Driver().clWaitForEvents(1, &prepared->Get()); });
}

void GuardStep::AfterEnqueue(cl_event event) {
  if (!after_) return;
  const Ticket& ticket = command_.ticket;
  const SharedEvent done = after_->Run(NeedsEvent() ? WaitList{1, &event} : WaitList{}, ticket);
  if (done && !stand_ins_.empty()) {
    const Lock lock;
    const auto fence = std::make_shared<Fence>(Fence{done, ticket});
    for (const StandIn& stand_in : stand_ins_) {
      const Memory& original = *stand_in.Original();
      if (!(original.flags & CL_MEM_READ_ONLY)) fence->copied_back.Cover(original.InRoot());
      original.root->usage->fence = fence;
    }
  }
  CollectNowAndThen();
}

}  // namespace clsan::guards
