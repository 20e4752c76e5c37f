#pragma once

#include "core/command.h"

namespace clsan::kernels {

// Device memory of the detectors'. All of a context's together take at most a quarter of what the device has.
class ShadowBuffer {
 public:
  // The largest that could be made now.
  static uint64_t Room(Lock& lock, const Context& context);
  // Null if the driver refuses. `contents` may be null. Not under the Lock.
  static std::shared_ptr<ShadowBuffer> Make(Context& context, size_t size, const void* contents);
  static size_t Count(const Context& context);

  ShadowBuffer(Context& context, cl_mem buffer, size_t size);
  ShadowBuffer(const ShadowBuffer&) = delete;
  ShadowBuffer& operator=(const ShadowBuffer&) = delete;
  ~ShadowBuffer();

  cl_mem Get() const { return buffer_.Get(); }

  // Whether the command may have it. A driver could put commands that share a buffer in order.
  bool IsFreeFor(Lock& lock, const Command& command) const;

  // Each enqueues a command that comes just before the program's. Not under the Lock.
  bool Clear(Command& command, Extent extent) const;
  bool CopyTo(Command& command, Extent extent, const ShadowBuffer& other, size_t offset) const;

  const size_t size;
  // Under the Lock.
  bool in_hand = true;
  Ticket last_use;

 private:
  Ref<Context> context_;
  OwnedBuffer buffer_;
};

// A buffer for one launch's cells and groups' shadows, of this size or else the largest that there is room for. It may
// be null. Not under the Lock.
std::shared_ptr<ShadowBuffer> BorrowScratch(const Command& command, uint64_t wanted);
void ReturnScratch(Lock& lock, const Command& command, std::shared_ptr<ShadowBuffer> scratch);
void DropScratch(Lock& lock, const Context& context);

}  // namespace clsan::kernels
