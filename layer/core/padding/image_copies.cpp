#include "core/padding/image_copies.h"

namespace clsan {
namespace {

class ImageCopy : public CommandStep {
 public:
  ImageCopy(Command& command, const Access& access)
      : command_(command), buffer_(access.memory->root->Get()), copy_(access.memory->storage->buffer_copy) {
    const Memory& image = *access.memory;
    const Parameter* parameter = access.Declared();
    const bool unmaps = access.use == Access::Use::kUnmaps;
    size_ = image.size != 0 ? std::min(image.size, image.root->size) : image.root->size;
    // While it is mapped, the copy has what the host has written.
    copies_in_ = !unmaps && image.storage->mappings.empty();
    copies_back_ = unmaps || (access.MayWrite() && !(parameter && parameter->is_read_only_object));
  }

  void BeforeEnqueue() override {
    SharedEvent copied;
    if (copies_in_ && Copy(buffer_, copy_->Get(), command_.wait_list, copied) == CL_SUCCESS)
      command_.AlsoWaitFor(copied);
  }

  bool CopiesBack() const override { return copies_back_; }

  cl_int CopyBack(SharedEvent& done) override {
    return copies_back_ ? Copy(copy_->Get(), buffer_, {1, &done->Get()}, done) : CL_SUCCESS;
  }

 private:
  cl_int Copy(cl_mem from, cl_mem to, WaitList after, SharedEvent& done) const {
    cl_event copied = nullptr;
    const cl_int error =
        Driver().clEnqueueCopyBuffer(command_.queue->Get(), from, to, 0, 0, size_, after.count, after.events, &copied);
    if (error == CL_SUCCESS) done = std::make_shared<OwnedEvent>(copied);
    return error;
  }

  Command& command_;
  cl_mem buffer_;
  std::shared_ptr<OwnedBuffer> copy_;
  size_t size_;
  bool copies_in_;
  bool copies_back_;
};

}  // namespace

void PlanImageCopies(Lock& /*lock*/, Command& command) {
  for (const Access& access : command.accesses) {
    if (!command.queue || !access.memory->over_alias || !access.memory->storage->buffer_copy) continue;
    command.AddStep<ImageCopy>(command, access);
    command.LimitPlan(0);
  }
}

}  // namespace clsan
