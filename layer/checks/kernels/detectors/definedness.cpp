#include "checks/kernels/detectors/definedness.h"

#include <algorithm>

#include "core/ledger/ledger.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

constexpr size_t kMostRemembered = 64;

// Of a root.
struct Definedness {
  ExtentSet defined;
  ExtentSet unapplied;  // The part of that which the shadow has yet to be told.
  std::shared_ptr<ShadowBuffer> shadow;
  std::shared_ptr<JunkCopies> junk_copies;
  bool is_being_shadowed = false;
  bool had_shadow = false;
};

Definedness& Of(const Memory& root) { return root.attached.Get<Definedness>(); }

// The host, another API or an image can write the others unseen.
bool IsTracked(const Memory& root) {
  return root.type == ObjectType::kBuffer && root.context && !root.foreign && !root.exported && !Blind() &&
         !(root.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR));
}

Rows BytesOf(const Access& access) {
  if (!access.box || !access.memory->IsLinear()) return Rows::Of(access.extent);
  Rows rows = access.box->Merged();
  rows.start += access.memory->origin;
  return rows;
}

// A copy from one buffer to another takes the shadow along.
class ShadowCopy : public CommandStep {
 public:
  static bool Suits(Lock& lock, const Command& command) {
    const auto is_undefined = [&](const Access& end, Access::Use use) {
      return end.use == use && !end.box && end.memory->IsLinear() && !IsDefined(lock, *end.memory->root, end.extent);
    };
    return !command.is_replay && !command.launch && command.accesses.size() == 2 && command.roots.size() == 2 &&
           is_undefined(command.accesses[0], Access::Use::kReads) &&
           is_undefined(command.accesses[1], Access::Use::kWrites);
  }

  explicit ShadowCopy(Command& command) : command_(command), from_(command.accesses[0]), to_(command.accesses[1]) {}

  void BeforeEnqueue() override {
    source_ = BorrowShadow(command_, *from_.memory->root);
    if (source_) destination_ = BorrowShadow(command_, *to_.memory->root);
    is_copied_ = destination_ && source_->CopyTo(command_, from_.extent, *destination_, to_.extent.begin);
  }

  void Accepted(Lock& lock) override {
    if (source_) ReturnShadow(lock, *from_.memory->root, command_.ticket);
    if (destination_) ReturnShadow(lock, *to_.memory->root, command_.ticket);
    if (!is_copied_) Define(lock, *to_.memory->root, to_.extent);
  }

  void Refused(Lock& lock) override { Accepted(lock); }

 private:
  Command& command_;
  const Access& from_;
  const Access& to_;
  std::shared_ptr<ShadowBuffer> source_;
  std::shared_ptr<ShadowBuffer> destination_;
  bool is_copied_ = false;
};

}  // namespace

void JunkCopies::NoteCopy(Lock& /*lock*/, size_t offset, Finding finding) {
  if (copies_.size() < kMostRemembered) copies_.emplace_back(offset, std::move(finding));
  Match();
}

void JunkCopies::NoteRead(Lock& /*lock*/, const Rows& bytes, StackId site) {
  if (reads_.size() < kMostRemembered) AppendUnique(reads_, {bytes, site});
  Match();
}

void JunkCopies::Match() {
  for (const auto& [bytes, site] : reads_) {
    for (auto copy = copies_.begin(); copy != copies_.end();) {
      const Extent run = bytes.RunFrom(copy->first);
      if (run.Empty() || run.begin != copy->first) {
        ++copy;
        continue;
      }
      copy->second.history.push_back({"read", site});
      recorder::Raise(std::move(copy->second));
      copy = copies_.erase(copy);
    }
  }
}

bool IsDefined(Lock& /*lock*/, const Memory& root, Extent extent) {
  return !IsTracked(root) || Of(root).defined.Contains(extent);
}

bool WasNeverWritten(Lock& /*lock*/, const Memory& root) {
  return IsTracked(root) && Of(root).defined.Empty() && !Of(root).had_shadow;
}

void Define(Lock& /*lock*/, const Memory& root, Extent extent) {
  if (!IsTracked(root)) return;
  Definedness& state = Of(root);
  extent.end = std::min<size_t>(extent.end, root.size);
  if (state.defined.Contains(extent)) return;
  state.defined.Add(extent);
  if (state.shadow || state.is_being_shadowed) state.unapplied.Add(extent);
  if (state.defined.Contains(root.InRoot())) state.shadow.reset();
}

std::shared_ptr<JunkCopies> JunkCopiesFor(Lock& /*lock*/, const Memory& root, const KernelInfo& writer) {
  std::shared_ptr<JunkCopies>& copies = Of(root).junk_copies;
  if (!copies || !copies->CanAlsoServe(writer.identity)) copies = std::make_shared<JunkCopies>(writer.identity);
  return copies;
}

std::shared_ptr<ShadowBuffer> BorrowShadow(Command& command, Memory& root) {
  Definedness& state = Of(root);
  std::shared_ptr<ShadowBuffer> shadow;
  std::vector<Extent> defined;
  {
    Lock lock;
    // What is enqueued after a command that is held up may run before it.
    if (!command.queue || command.position.gated || state.is_being_shadowed) return nullptr;
    if (state.shadow ? !state.shadow->IsFreeFor(lock, command) : ShadowBuffer::Room(lock, *root.context) < root.size)
      return nullptr;
    shadow = state.shadow;
    defined = (shadow ? state.unapplied : state.defined).Runs();
    state.unapplied = {};
    (shadow ? shadow->in_hand : state.is_being_shadowed) = true;
  }
  if (shadow) {
    if (std::all_of(defined.begin(), defined.end(), [&](Extent run) { return shadow->Clear(command, run); }))
      return shadow;
    Lock lock;
    ReturnShadow(lock, root, {});
    return nullptr;
  }
  std::vector<uint8_t> undefined(root.size, 1);
  for (const Extent run : defined) std::fill_n(undefined.begin() + static_cast<ptrdiff_t>(run.begin), run.Size(), 0);
  shadow = ShadowBuffer::Make(*root.context, root.size, undefined.data());
  const Lock lock;
  state.is_being_shadowed = false;
  state.had_shadow = true;
  if (!root.Dead()) state.shadow = shadow;
  return shadow;
}

void ReturnShadow(Lock& lock, const Memory& root, const Ticket& ticket) {
  if (!ticket.timeline) return Define(lock, root, root.InRoot());
  if (ShadowBuffer* shadow = Of(root).shadow.get()) {
    shadow->in_hand = false;
    shadow->last_use = ticket;
  }
}

void NoteTransfers(Lock& lock, Command& command) {
  using Use = Access::Use;
  const bool copies_shadow = ShadowCopy::Suits(lock, command);
  if (copies_shadow) command.AddStep<ShadowCopy>(command);
  for (const Access& access : command.accesses) {
    const Memory& root = *access.memory->root;
    if (root.type != ObjectType::kBuffer || access.extent.Empty()) continue;
    const Rows bytes = BytesOf(access);
    std::shared_ptr<JunkCopies>& junk_copies = Of(root).junk_copies;
    const bool maps_to_write = command.mapping && command.mapping->Writes();
    if (junk_copies && !maps_to_write &&
        (access.use == Use::kMaps || (access.use == Use::kReads && !command.host.empty())))
      junk_copies->NoteRead(lock, bytes, command.call.Site());
    const Footprints* footprints = access.launch ? access.launch->footprints.get() : nullptr;
    const bool is_only_read = footprints && access.argument < footprints->size() && access.use != Use::kGuessed &&
                              (*footprints)[access.argument].writes.may.Empty();
    if (is_only_read || !(access.launch || access.MayWrite() || maps_to_write)) continue;
    junk_copies.reset();
    if (copies_shadow) continue;
    if (bytes.AllRows() > ExtentSet::kMostRuns) Define(lock, root, access.extent);
    for (size_t row = 0; row < bytes.AllRows() && bytes.AllRows() <= ExtentSet::kMostRuns; ++row)
      Define(lock, root, {bytes.Row(row), bytes.Row(row) + bytes.row_bytes});
  }
}

void ForgetDefinedness(Lock& /*lock*/, const Memory& root) {
  if (Definedness* state = root.attached.Find<Definedness>()) *state = {};
}

void MakeRoomForProgram(Lock& lock, Context& context) {
  // No one allocation is likely to take more than the rest.
  if (context.allocated_bytes < context.limits.memory / 2) return;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    const Memory* memory = As<Memory>(object.get());
    if (!memory || memory->context != &context || !Of(*memory->root).shadow) continue;
    Define(lock, *memory->root, memory->root->InRoot());
    NoteSkip(Skip::kShadowGivenBack);
  }
}

}  // namespace clsan::kernels
