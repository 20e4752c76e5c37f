#include "guards/image_copies.h"

#include <algorithm>

namespace clsan::guards {

void ImageCopies::Plan(Lock& /*lock*/, const Submission& submission) {
  for (const Access& access : submission.accesses) {
    const Memory& image = *access.memory;
    if (!image.over_alias || !image.more->buffer_copy) continue;
    const Parameter* parameter = access.Declared();
    const bool unmaps = access.use == Access::Use::kUnmaps;
    pairs_.push_back({.buffer = image.root->Get(),
                      .copy = image.more->buffer_copy,
                      .size = image.size != 0 ? std::min(image.size, image.root->size) : image.root->size,
                      // While it is mapped, the copy has what the host has written.
                      .copy_in = !unmaps && image.more->map_count == 0,
                      .copy_back = unmaps || (access.MayWrite() && !(parameter && parameter->is_read_only_object))});
  }
}

void ImageCopies::CopyIn(Submission& submission) const {
  for (const Pair& pair : pairs_) {
    const WaitList after = submission.wait_list;
    cl_event copied = nullptr;
    if (pair.copy_in && Driver().clEnqueueCopyBuffer(submission.queue->Get(), pair.buffer, pair.copy->Get(), 0, 0,
                                                     pair.size, after.count, after.events, &copied) == CL_SUCCESS)
      submission.AlsoWaitFor(std::make_shared<OwnedEvent>(copied));
  }
}

bool ImageCopies::CopiesBack() const {
  return std::any_of(pairs_.begin(), pairs_.end(), [](const Pair& pair) { return pair.copy_back; });
}

cl_int ImageCopies::CopyBack(const Queue& queue, Ref<OwnedEvent>& done) const {
  for (const Pair& pair : pairs_) {
    if (!pair.copy_back) continue;
    cl_event copied = nullptr;
    const cl_int error = Driver().clEnqueueCopyBuffer(queue.Get(), pair.copy->Get(), pair.buffer, 0, 0, pair.size, 1,
                                                      &done->Get(), &copied);
    if (error != CL_SUCCESS) return error;
    done = std::make_shared<OwnedEvent>(copied);
  }
  return CL_SUCCESS;
}

}  // namespace clsan::guards
