// Reads of buffers and images that nothing can have written.

#include "checks/enable.h"
#include "recorder/unchecked.h"
#include "support/text.h"

namespace clsan::uninitialized {
namespace {

// Programs pass a tiny buffer for an input that the kernel will not look at.
constexpr size_t kLargestDummy = 16;

// Covers all that anything can have written to a root.
struct Written : Extent {};

Extent& WrittenIn(const Memory& root) {
  Extent& written = root.attached.Get<Written>();
  // The host can write SVM and USM unseen.
  if (root.foreign || root.exported || root.IsPointer() || root.type == ObjectType::kPipe ||
      (root.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
    written = root.InRoot();
  return written;
}

std::set<uint32_t> ZeroScalars(const Launch& launch) {
  std::set<uint32_t> zeros;
  for (uint32_t index = 0; const ArgumentValue& value : launch.record->shapes[0].values) {
    if (value.form == ArgumentValue::Form::kScalar && value.bits == 0) zeros.insert(index);
    ++index;
  }
  return zeros;
}

// The usual way to get pinned host memory. The map is the memory's only use, and nobody looks at what it starts with.
bool MayOnlyPin(const Access& access) {
  const Memory& root = *access.memory->root;
  return (root.flags & CL_MEM_ALLOC_HOST_PTR) && WrittenIn(root).Empty();
}

bool IsDeclaredInput(const Access& access) {
  const Parameter* parameter = access.Declared();
  // The flag alone proves nothing: programs pass read-only buffers that the kernel ignores, or writes all the same.
  return parameter &&
         (parameter->points_to_const ||
          ((access.memory->flags & CL_MEM_READ_ONLY) && !parameter->is_assigned_through)) &&
         access.launch->kernel->Reads(access.argument, ZeroScalars(*access.launch));
}

// Without a source, only kernel checks can tell.
bool IsProvedInput(const Access& access) {
  const Footprints* footprints = access.launch->footprints.get();
  return footprints && access.argument < footprints->size() && (*footprints)[access.argument].reads.is_sure &&
         (*footprints)[access.argument].writes.may.Empty();
}

bool IsRead(const Command& command, const Access& access) {
  // A copy only moves what it is given.
  if (!access.launch)
    return (access.use == Access::Use::kMaps && !MayOnlyPin(access)) ||
           (access.use == Access::Use::kReads && !command.host.empty());
  if (access.launch->has_exact_definedness) return false;
  if (access.use == Access::Use::kGuessed || access.memory->size <= kLargestDummy ||
      !(access.launch->kernel->source ? IsDeclaredInput(access) : IsProvedInput(access)))
    return false;
  return std::none_of(command.accesses.begin(), command.accesses.end(), [&](const Access& other) {
    return &other != &access && other.memory->root == access.memory->root && other.MayWrite();
  });
}

Finding Describe(Command& command, const Access& access) {
  Finding finding = FindingAbout(Kind::kUninitializedRead, *access.memory);
  const bool partly = !WrittenIn(*access.memory->root).Empty() && !access.memory->IsView();
  const std::string reader = access.launch ? Cat("kernel ", Quoted(access.launch->kernel->name), " takes as input")
                                           : Cat(command.call.Name(), " reads");
  finding.message = Cat(reader, partly ? " a part of " : " ", Mention(*access.memory), " that has never been written");
  if (access.launch) {
    finding.kernels = {access.launch->kernel->name};
    finding.details = {access.launch->kernel->MentionArgument(access.argument)};
  }
  finding.sites = {{access.launch ? "launched" : "read", command.call.Site()}, {kCreated, access.memory->created}};
  return finding;
}

class Uninitialized : public Check {
 public:
  void Submitting(Lock& /*lock*/, Command& command) override {
    for (const Access& access : command.accesses) {
      Extent& written = WrittenIn(*access.memory->root);
      if (command.mapping && command.mapping->Writes()) written.Cover(access.extent);
      // The write may yet be enqueued, and run first.
      if (access.extent.Empty() || written.Overlaps(access.extent) || command.position.gated || Blind()) continue;
      if (IsRead(command, access)) command.AddFinding(Describe(command, access));
    }
    for (const Access& access : command.accesses) {
      Extent& written = WrittenIn(*access.memory->root);
      if (access.MayWrite() ||
          (access.launch && written.Empty() && (!access.Declared() || access.Declared()->is_assigned_through)))
        written.Cover(access.extent);
    }
  }

  // What has been written stays so.
  bool IsRoutine(const Plan& /*plan*/) const override { return true; }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Uninitialized>(); }

}  // namespace clsan::uninitialized
