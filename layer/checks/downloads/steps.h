#pragma once

#include "checks/downloads/staged_download.h"

namespace clsan::downloads {

// Of the read itself.
class StagingStep : public CommandStep {
 public:
  StagingStep(Command& command, Ref<StagedDownload> download) : command_(command), download_(std::move(download)) {
    command.destination_shift = download_->Shift();
  }

  bool NeedsEvent() const override { return true; }
  void Accepted(Lock& /*lock*/) override { download_->ticket = command_.ticket; }
  void Refused(Lock& /*lock*/) override {
    download_->was_refused = true;
    download_->Discard();
  }
  void AfterEnqueue(cl_event done) override;

 private:
  Command& command_;
  const Ref<StagedDownload> download_;
};

// Of a command that follows staged reads, and uses their destinations with no wait of the host's in between.
class HandOverStep : public CommandStep {
 public:
  HandOverStep(Command& command, std::vector<Ref<StagedDownload>> downloads)
      : command_(command), downloads_(std::move(downloads)) {}

  void BeforeEnqueue() override;

 private:
  Command& command_;
  const std::vector<Ref<StagedDownload>> downloads_;
};

}  // namespace clsan::downloads
