#pragma once

#include "objects/submission.h"

namespace clsan::guards {

// Where an image cannot be made over a padded buffer at all, it is made over a plain copy. Each command that uses the
// image is then put between copies there and back. Unlike checks, these go behind user events too.
class ImageCopies {
 public:
  void Plan(Lock& lock, const Submission& submission);
  void CopyIn(Submission& submission) const;

  bool CopiesBack() const;

  // Replaces `done` with the event of the last copy.
  cl_int CopyBack(const Queue& queue, Ref<OwnedEvent>& done) const;

 private:
  struct Pair {
    cl_mem buffer;
    Ref<OwnedBuffer> copy;
    size_t size;
    bool copy_in;
    bool copy_back;
  };

  std::vector<Pair> pairs_;
};

}  // namespace clsan::guards
