#pragma once

#include "checks/kernels/detectors/shadow_buffer.h"
#include "support/extent_set.h"

// Which bytes of each buffer are defined. The host knows of those that transfers and proved launches have written. A
// buffer gets a shadow on the device only when a launch may use others. Extents count within the root.
namespace clsan::kernels {

// Copying junk is no fault, so the finding waits until the program reads the copy. This lasts from a launch that may
// write the buffer until another command does.
class JunkCopies {
 public:
  explicit JunkCopies(uint64_t writer) : writer_(writer) {}

  bool CanAlsoServe(uint64_t writer) const { return writer == writer_ && reads_.empty(); }
  void NoteCopy(Lock& lock, size_t offset, Finding finding);
  void NoteRead(Lock& lock, const Rows& bytes, StackId site);

 private:
  void Match();

  uint64_t writer_;  // The kernel's identity.
  std::vector<std::pair<size_t, Finding>> copies_;
  std::vector<std::pair<Rows, StackId>> reads_;
};

bool IsDefined(Lock& lock, const Memory& root, Extent extent);
bool WasNeverWritten(Lock& lock, const Memory& root);
void Define(Lock& lock, const Memory& root, Extent extent);
// For a launch that is about to write it.
std::shared_ptr<JunkCopies> JunkCopiesFor(Lock& lock, const Memory& root, const KernelInfo& writer);

// The root's shadow, up to date for the command. Null if it cannot have one. Not under the Lock.
std::shared_ptr<ShadowBuffer> BorrowShadow(Command& command, Memory& root);
// With an empty ticket it is not known what became of the shadow, and all counts as defined.
void ReturnShadow(Lock& lock, const Memory& root, const Ticket& ticket);

// For each command, but a launch that has exact definedness.
void NoteTransfers(Lock& lock, Command& command);
void ForgetDefinedness(Lock& lock, const Memory& root);
// Frees the shadows, if they may stand in the way of the program's own memory.
void MakeRoomForProgram(Lock& lock, Context& context);

}  // namespace clsan::kernels
