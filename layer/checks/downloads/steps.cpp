#include "checks/downloads/steps.h"

namespace clsan::downloads {

void StagingStep::AfterEnqueue(cl_event done) {
  using Share = Ref<StagedDownload>;
  const auto on_end = [](cl_event /*event*/, cl_int status, void* data) {
    const std::unique_ptr<Share> download(static_cast<Share*>(data));
    status == CL_COMPLETE ? (*download)->Ended() : (*download)->Discard();
  };
  auto* share = new Share(download_);
  const cl_int error = Driver().clSetEventCallback(done, CL_COMPLETE, on_end, share);
  // A driver may report only whole batches as ended, and a later command of this one may wait for the delivery.
  Driver().clFlush(command_.queue->Get());
  if (error != CL_SUCCESS) on_end(done, Driver().clWaitForEvents(1, &done), share);
}

void HandOverStep::BeforeEnqueue() {
  for (const Ref<StagedDownload>& download : downloads_) {
    if (SharedEvent delivery = download->Delivery(command_.queue->context->Get()))
      command_.AlsoWaitFor(std::move(delivery));
  }
}

}  // namespace clsan::downloads
