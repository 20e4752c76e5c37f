#include "guards/command_checks.h"

#include <unordered_set>
#include "guards/padding.h"
#include "guards/schedule.h"
#include "guards/verdict.h"
#include "objects/readbacks.h"
#include "runtime/sampling.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"
#include "support/hash.h"
#include "support/immortal.h"

namespace clsan::guards {
namespace {

using namespace std::chrono_literals;
using Use = Access::Use;

// At a kernel's first launch, whatever the budget: of a read-only object, and of one that needs a stand-in.
constexpr size_t kFreelyCompared = 1 << 20;
constexpr size_t kFreelyCopied = 64 << 20;

struct Launches {
  bool check_all = CurrentSettings().check == "every-launch";
  Budget new_shapes{5ms, 0.01};
  std::unordered_set<uint64_t> kernels_seen;
  std::array<uint64_t, 1 << 12> shapes_seen{};
};

Launches& State(Lock& /*lock*/) { return Immortal<Launches>(); }

uint64_t Shape(const Launch& launch) {
  uint64_t hash = Mix(launch.kernel->identity, launch.arguments_digest);
  for (cl_uint i = 0; i < launch.range.dimensions; ++i) {
    hash = Mix(Mix(Mix(hash, launch.range.global[i]), launch.range.local[i]), launch.range.offset[i]);
  }
  return hash;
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

// An overrun that comes from a wrong size shows the first time that its shape is launched.
CommandChecks::Care CommandChecks::CareFor(Lock& lock, const Launch& launch) const {
  Launches& state = State(lock);
  if (submission_.position.gated || ReadbacksBackedUp()) return Care::kRoutine;
  if (IsWatched(lock, *launch.kernel)) return Care::kEverything;
  const Care usual = state.check_all ? Care::kScreened : Care::kRoutine;
  const uint64_t shape = Shape(launch);
  uint64_t& seen = state.shapes_seen[shape % state.shapes_seen.size()];
  if (seen == shape) return usual;
  // Next to compiling a kernel, checking it once costs nothing.
  const bool first = state.kernels_seen.insert(launch.kernel->identity).second;
  Budget::Duration cost{};
  // Before the launch too, to clear earlier ones.
  for (const Memory* root : submission_.roots)
    cost += root->guard ? 2 * InspectionCost(root->guard->layout) : Budget::Duration();
  if (!first && !state.new_shapes.Spend(cost)) return usual;
  seen = shape;
  return state.check_all ? Care::kEverything : first ? Care::kFirstLaunch : Care::kNewShape;
}

std::optional<uint32_t> CommandChecks::TakeTurn(Lock& lock, Sampled check, Memory& memory, size_t bytes,
                                                bool free) const {
  if (care_ == Care::kRoutine && ReadbacksBackedUp()) return std::nullopt;
  const Budget::Duration cost = 3 * InspectionCost({.band = 4096}) + CostOfCopying(bytes);
  const bool paid = free || care_ >= Care::kScreened || (care_ != Care::kRoutine && State(lock).new_shapes.Spend(cost));
  return Sample(lock, check, memory.SamplingTurns(), submission_.call.Site(), paid ? Budget::Duration() : cost);
}

// The part of a read-only object to compare round this launch. It may be empty.
Extent CommandChecks::ChooseWindow(Lock& lock, Memory& memory) const {
  if (care_ == Care::kFirstLaunch) return {0, std::min(memory.size, kFreelyCompared)};
  const auto visit = TakeTurn(lock, Sampled::kReadOnly, memory, std::min(memory.size, kSampleWindow), /*free=*/false);
  return visit ? Window(memory.size, *visit) : Extent{};
}

Errand& CommandChecks::On(std::optional<Errand>& errand) {
  return errand ? *errand : errand.emplace(*submission_.queue, Errand::Start::kAfterWaitList);
}

// A command waits for clsan's own only if it already waits for what those follow. Else a kernel that runs beside it,
// and waits for it, would hang.
void CommandChecks::FollowFences(Lock& lock) {
  const Ref<Timeline>& timeline = submission_.queue->timeline;
  for (const Access& access : submission_.accesses) {
    const Memory& root = *access.memory->root;
    const Fence* fence = root.usage.fence.get();
    if (!fence || (fence->follows.timeline == timeline && timeline->InOrder())) continue;
    if (access.use == Use::kFrees || access.extent.Overlaps(fence->copied_back) ||
        Precedes(lock, fence->follows, submission_.position)) {
      submission_.AlsoWaitFor(fence->event);
    } else if (root.guard && (access.launch || access.MayWrite() || access.use >= Use::kMaps)) {
      ++root.guard->unfenced_commands;
    }
  }
}

void CommandChecks::Plan(Lock& lock) {
  if (!submission_.queue) return;
  FollowFences(lock);
  image_copies_.Plan(lock, submission_);
  if (submission_.position.gated) PlanEarlyArming(lock);
  if (!submission_.launch) {
    for (Access& access : submission_.accesses) {
      if (access.use == Use::kFrees || access.use == Use::kDiscards || access.use == Use::kMoves)
        PlanInspectionFirst(lock, access);
      if (access.MayWrite() || access.use == Use::kMaps) PlanLeavingDevice(lock, access);
    }
    // A launch on another queue, or beside it on this one, would find the memory in use.
    const Queue& queue = *submission_.queue;
    if (submission_.blocking || (queue.timeline->InOrder() && (!queue.context || queue.context->queues.size() < 2)))
      return;
    for (const Access& access : submission_.accesses) {
      Memory& root = *access.memory->root;
      const bool planned = std::count(armed_here_.begin(), armed_here_.end(), root.guard) > 0;
      if (access.TouchesContents() && root.guard && !root.guard->armed && !planned && NeedsArming(*root.guard) &&
          claims_.TryClaim(lock, root, submission_.position, 1))
        PlanBands(lock, root.guard, /*inspect=*/false);
    }
    return;
  }
  care_ = CareFor(lock, *submission_.launch);
  for (const Access& access : submission_.accesses) {
    if (access.launch && !access.launch->checks_itself && access.use != Use::kGuessed &&
        (access.memory->IsView() || !access.memory->guard) && CanHaveStandIn(*access.memory))
      PlanStandIn(lock, access);
  }
  for (Memory* root : submission_.roots) PlanRoot(lock, *root);
}

// For any command, since a launch that follows it will find the memory in use.
void CommandChecks::PlanEarlyArming(Lock& lock) {
  for (Memory* root : submission_.roots) {
    if (!root->guard || root->guard->armed) continue;
    if (!early_) early_ = std::make_unique<EarlyArming>(submission_);
    early_->Plan(lock, claims_, *root);
    armed_here_.push_back(root->guard);
  }
}

// The command may leave the bands behind, or lose them.
void CommandChecks::PlanInspectionFirst(Lock& lock, Access& access) {
  const Ref<Guard>& guard = access.memory->root->guard;
  if (!guard) return;
  const bool in_place = access.memory->context->profile.maps == Maps::kInPlace;
  if (access.use == Use::kMoves && (in_place || access.memory->IsPointer())) return;
  if (access.use == Use::kMoves) guard->armed_on = nullptr;
  if (guard->suspects.Empty()) return;
  if (!TryInspectionFirst(lock, access) && access.use == Use::kDiscards) access.use = Use::kMaps;
}

// A write on another device may make that device's copy the valid one, whose bands nobody has written.
void CommandChecks::PlanLeavingDevice(Lock& lock, const Access& access) {
  const Ref<Guard>& guard = access.memory->root->guard;
  if (!guard || !guard->armed || !guard->HasCopiesPerDevice() || guard->armed_on == submission_.queue->device) return;
  guard->armed = false;
  if (guard->suspects.Empty() || TryInspectionFirst(lock, access)) return;
  guard->suspects = {};
  Relist(lock, guard, nullptr);
  NoteSkip(Skip::kBandsLeftBehind);
}

bool CommandChecks::TryInspectionFirst(Lock& lock, const Access& access) {
  Memory& root = *access.memory->root;
  // The map that is on its way does not count against its own claim.
  const uint32_t own_maps = access.use == Use::kDiscards || access.use == Use::kMaps ? 1 : 0;
  root.usage.open_maps -= own_maps;
  const bool claimed = !submission_.position.gated && claims_.TryClaim(lock, root, submission_.position, 1);
  root.usage.open_maps += own_maps;
  if (claimed) On(before_).Inspect(lock, root.guard);
  return claimed;
}

void CommandChecks::PlanStandIn(Lock& lock, const Access& access) {
  const auto same = [&](const StandIn& stand_in) { return stand_in.Original().get() == access.memory; };
  if (std::any_of(stand_ins_.begin(), stand_ins_.end(), same)) return;
  // Copying back what the kernel only reads could undo another's write, and not doing so could lose one through a cast.
  const bool matters = !IsConst(access);
  if (!matters && !IsReadOnlyArgument(access)) return;
  const size_t size = access.memory->size;
  const bool free = care_ == Care::kFirstLaunch && size <= (matters ? kFreelyCopied : kFreelyCompared);
  const std::optional<uint32_t> visit = TakeTurn(lock, Sampled::kStandIn, *access.memory, size, free);
  if (!visit) {
    if (matters) skips_.Add(Skip::kStandInSampled);
  } else if (StandIn::IsSafe(lock, submission_, access) &&
             claims_.TryClaim(lock, *access.memory->root, submission_.position, 1)) {
    StandIn& stand_in = stand_ins_.emplace_back(submission_, access.memory->Share<Memory>());
    if (IsReadOnlyArgument(access)) stand_in.compared = Window(size, *visit);
    if (IsReadOnlyArgument(access) && matters && size > kSampleWindow) skips_.Add(Skip::kReadOnlySampled);
  } else if (matters) {
    skips_.Add(Skip::kStandInImpossible);
  }
}

bool CommandChecks::NeedsArming(const Guard& guard) const {
  const bool elsewhere = guard.armed_on != submission_.queue->device && !guard.memory->IsPointer() &&
                         guard.memory->context->profile.maps != Maps::kInPlace;
  return !submission_.position.gated && (!guard.armed || guard.needs_repair || elsewhere);
}

bool CommandChecks::CanScreen(Lock& /*lock*/, const Guard& guard) {
  Context& context = *guard.memory->context;
  // A command buffer's launches cannot be told apart. And the screener is given back with the context's last release.
  if (!Screener::Suits(guard) || NeedsArming(guard) || !guard.suspects.all_screened || !submission_.launch->handle ||
      !context.Owned())
    return false;
  Ref<Screener>& screener = context.guards->screener;
  if (!screener) screener = std::make_shared<Screener>(context.Get());
  screener_ = screener;
  return screener->Ready();
}

void CommandChecks::PlanRoot(Lock& lock, Memory& root) {
  const Access* read_only = nullptr;
  bool launched = false;
  bool written = false;
  for (const Access& access : submission_.accesses) {
    if (access.memory->root != &root) continue;
    launched = launched || (access.launch && !(root.moves_when_read && access.use == Use::kGuessed));
    written = written || access.MayWrite();
    if (IsReadOnlyArgument(access) && access.memory == &root && root.IsLinear() && !root.more->host_pointer)
      read_only = &access;
  }
  if (care_ == Care::kScreened && launched && !read_only && root.guard && CanScreen(lock, *root.guard) &&
      claims_.TryClaim(lock, root, submission_.position, 1)) {
    On(after_);
    return to_screen_.push_back(root.guard);
  }
  const bool comparable = read_only && root.guard && !written && !root.IsFineGrained() && !submission_.position.gated &&
                          (care_ != Care::kRoutine || !IsConst(*read_only));
  const Extent window = comparable ? ChooseWindow(lock, root) : Extent{};
  // Straight behind a launch is the only place for such a check.
  const bool takes_turn = launched && root.moves_when_read && root.guard && care_ == Care::kRoutine &&
                          !submission_.position.gated && TakeTurn(lock, Sampled::kSharedUsm, root, 0, /*free=*/false);
  const bool inspect = care_ != Care::kRoutine || !window.Empty() || takes_turn;
  const bool planned = launched && root.guard && (inspect || NeedsArming(*root.guard)) &&
                       claims_.TryClaim(lock, root, submission_.position, 1);
  if (planned) PlanBands(lock, root.guard, inspect, read_only, window);
  if (read_only && root.guard && !IsConst(*read_only) && (!planned || window.Size() < root.size))
    skips_.Add(Skip::kReadOnlySampled);
}

void CommandChecks::PlanBands(Lock& lock, const Ref<Guard>& guard, bool inspect, const Access* read_only,
                              Extent window) {
  // Clears earlier launches first, so that a hit names this one alone.
  if (guard->armed && !guard->suspects.Empty()) On(before_).Inspect(lock, guard);
  if (NeedsArming(*guard)) {
    On(before_).Arm(lock, guard);
    armed_here_.push_back(guard);
  }
  Ref<Contents> contents;
  if (read_only && !window.Empty()) {
    const Launch& launch = *read_only->launch;
    contents.reset(
        new Contents{read_only->memory->Share<Memory>(),
                     {launch.kernel->shared_from_this(), submission_.call.Site(), read_only->argument, launch.range},
                     guard->layout.Origin() + window.begin,
                     std::vector<uint8_t>(window.Size()),
                     std::vector<uint8_t>(window.Size())});
    On(before_).Capture(lock, guard, contents);
  }
  if (inspect) On(after_).Inspect(lock, guard, std::move(contents));
}

void CommandChecks::BeforeEnqueue() {
  if (early_) early_->Run();
  if (screener_) screener_->Prepare();
  image_copies_.CopyIn(submission_);
  if (!before_ && stand_ins_.empty()) return;
  for (StandIn& stand_in : stand_ins_) stand_in.Allocate();
  if (stand_ins_.remove_if([](const StandIn& stand_in) { return !stand_in.Bands(); }) > 0)
    skips_.Add(Skip::kStandInImpossible);
  Ticket follows;
  {
    Lock lock;
    follows = submission_.queue->timeline->Everything(lock);
    for (StandIn& stand_in : stand_ins_) {
      const Access& access = *std::find_if(submission_.accesses.begin(), submission_.accesses.end(),
                                           [&](const Access& one) { return one.memory == stand_in.Original().get(); });
      stand_in.PlanCopyIn(lock, On(before_));
      PlanBands(lock, stand_in.Bands(), /*inspect=*/true, &access, stand_in.compared);
    }
  }
  if (before_) prepared_ = before_->Run(submission_.wait_list, follows);
  if (prepared_ && !submission_.queue->timeline->InOrder()) submission_.AlsoWaitFor(prepared_);
  for (StandIn& stand_in : stand_ins_) stand_in.Substitute();
}

cl_int CommandChecks::CopyBack(Ref<OwnedEvent>& done) {
  for (StandIn& stand_in : stand_ins_) {
    if (const cl_int error = stand_in.CopyBack(done); error != CL_SUCCESS) return error;
  }
  return submission_.queue ? image_copies_.CopyBack(*submission_.queue, done) : CL_SUCCESS;
}

void CommandChecks::Suspect(Lock& lock, const Access& access, const Ref<Guard>& guard) {
  if (!guard->armed || !submission_.queue) return skips_.Add(Skip::kNotArmed);
  const size_t place = guard->suspects.Add(*access.launch, submission_.call.Site(), access.argument);
  // Once for each launch, though the buffer may be several of its arguments.
  if (std::erase(to_screen_, guard) > 0 && place < guard->suspects.listed.size()) {
    after_->Screen(screener_, {guard, guard->parent, static_cast<uint32_t>(place)});
  } else if (!after_ || !after_->Screens(*guard)) {
    guard->suspects.all_screened = false;
  }
  const bool moved = guard->last_queue.get() != submission_.queue;
  if (moved) guard->last_queue = submission_.queue->Share<Queue>();
  if (!guard->list || (moved && !guard->discard_when_checked))
    Relist(lock, guard, &guard->Home().backlogs[submission_.queue->Owned() ? submission_.queue : nullptr].dirty);
}

void CommandChecks::Accepted(Lock& lock) {
  for (const Access& access : submission_.accesses) {
    Memory& memory = *access.memory;
    if (access.use == Use::kFrees && memory.guard) Discard(lock, std::exchange(memory.guard, nullptr));
    if (!access.launch) continue;
    if (!access.launch->checks_itself && !memory.IsLinear() && !(memory.flags & CL_MEM_READ_ONLY) && !IsConst(access))
      skips_.Add(Skip::kImageArgument);
    if (access.use == Use::kGuessed && access.argument != kIndirect && !ArgumentsUnseen())
      skips_.Add(Skip::kUnsureArguments);
    if (!access.on_stand_in && memory.root->guard) Suspect(lock, access, memory.root->guard);
    for (const StandIn& stand_in : stand_ins_) {
      if (stand_in.Original().get() != access.memory) continue;
      stand_in.InUse() ? Suspect(lock, access, stand_in.Bands()) : skips_.Add(Skip::kStandInImpossible);
    }
  }
  skips_.Note();
  const Launch* launch = submission_.launch;
  if (launch && launch->reaches_unlisted_pointers && submission_.queue && submission_.queue->context &&
      submission_.queue->context->guards) {
    NoteSkip(Skip::kUnlistedPointers);
    submission_.queue->context->guards->roaming.Add(*launch, submission_.call.Site(), kIndirect);
  }
}

void CommandChecks::Refused(Lock& /*lock*/) {
  // No command of the program's follows the writes, so nothing would order a check after them,
  for (const Ref<Guard>& guard : armed_here_) guard->armed = false;
  // nor tell the program when it may free the memory that they use.
  if (prepared_ && !CallbackScope::Active())
    AfterUnlock([prepared = prepared_] { Driver().clWaitForEvents(1, &prepared->Get()); });
}

void CommandChecks::AfterEnqueue(cl_event event, const Ticket& ticket) {
  if (!after_) return;
  const Ref<OwnedEvent> done = after_->Run(NeedsEvent() ? WaitList{1, &event} : WaitList{}, ticket);
  if (done && !stand_ins_.empty()) {
    const Lock lock;
    const auto fence = std::make_shared<Fence>(Fence{done, ticket});
    for (const StandIn& stand_in : stand_ins_) {
      const Memory& original = *stand_in.Original();
      if (!(original.flags & CL_MEM_READ_ONLY)) fence->copied_back.Cover(original.InRoot());
      original.root->usage.fence = fence;
    }
  }
  CollectNowAndThen();
}

}  // namespace clsan::guards
