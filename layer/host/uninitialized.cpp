#include "host/uninitialized.h"

#include "runtime/unchecked.h"
#include "support/text.h"

namespace clsan::host {
namespace {

// Programs pass a tiny buffer for an input that the kernel will not look at.
constexpr size_t kLargestDummy = 16;

bool IsRead(const Submission& submission, const Access& access) {
  // A copy only moves what it is given.
  if (!access.launch)
    return access.use == Access::Use::kMaps || (access.use == Access::Use::kReads && !submission.host.empty());
  const Parameter* parameter = access.Declared();
  // The flag alone proves nothing: programs pass read-only buffers that the kernel ignores, or writes all the same.
  const bool is_input =
      parameter && access.use != Access::Use::kGuessed &&
      (parameter->points_to_const || ((access.memory->flags & CL_MEM_READ_ONLY) && !parameter->is_assigned_through));
  if (!is_input || access.memory->size <= kLargestDummy || !access.launch->kernel->Reads(access.argument)) return false;
  return std::none_of(submission.accesses.begin(), submission.accesses.end(), [&](const Access& other) {
    return &other != &access && other.memory->root == access.memory->root && other.MayWrite();
  });
}

Finding Describe(Submission& submission, const Access& access) {
  Finding finding = FindingAbout(Kind::kUninitializedRead, *access.memory);
  const bool partly = !access.memory->root->usage.written.Empty() && !access.memory->IsView();
  const std::string reader = access.launch ? Cat("kernel ", Quoted(access.launch->kernel->name), " takes as input")
                                           : Cat(submission.call.Name(), " reads");
  finding.message = Cat(reader, partly ? " a part of " : " ", Mention(*access.memory), " that has never been written");
  if (access.launch) {
    finding.kernels = {access.launch->kernel->name};
    finding.details = {access.launch->kernel->MentionArgument(access.argument)};
  }
  finding.sites = {{access.launch ? "launched" : "read", submission.call.Site()}, {kCreated, access.memory->created}};
  return finding;
}

}  // namespace

void CheckInitialized(Lock& /*lock*/, Submission& submission, std::vector<Finding>& findings) {
  for (const Access& access : submission.accesses) {
    // The write may yet be enqueued, and run first.
    if (access.extent.Empty() || access.memory->root->usage.written.Overlaps(access.extent) ||
        submission.position.gated || Blind())
      continue;
    if (IsRead(submission, access)) findings.push_back(Describe(submission, access));
  }
  for (const Access& access : submission.accesses) {
    Extent& written = access.memory->root->usage.written;
    if (access.MayWrite() ||
        (access.launch && written.Empty() && (!access.Declared() || access.Declared()->is_assigned_through)))
      written.Cover(access.extent);
  }
}

}  // namespace clsan::host
