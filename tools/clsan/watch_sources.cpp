#include "watch_sources.h"

#include <absl/algorithm/container.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "live_process.h"
#include "support/files.h"
#include "viewer.h"

namespace clsan {
namespace {

bool Exists(pid_t process) { return kill(process, 0) == 0 || errno == EPERM; }

class ProcessFamily : public WatchSource {
 public:
  explicit ProcessFamily(pid_t root) : root_(root) {
    // It may have been started on the line before.
    constexpr int kMostTries = 10;
    for (int tries = 1; absl::c_none_of(FindFamily(root), HasClsanAttached); ++tries) {
      if (tries == kMostTries) throw InputError(NoCheckedProcess(root));
      usleep(100'000);
    }
  }

  std::vector<Recording> Look() override {
    std::erase_if(members_, [](const auto& member) { return !member.second->IsRunning(); });
    for (const pid_t process : Members()) {
      if (auto live = members_.contains(process) ? nullptr : LiveProcess::Attach(process))
        members_[process] = std::move(live);
    }
    std::vector<Recording> all;
    for (const auto& [process, live] : members_) all.push_back(live->Look());
    return all;
  }

  // A server may be between two workers, or still starting.
  bool IsOver() const override { return members_.empty() && !IsAlive(root_); }

 private:
  std::vector<pid_t> Members() const {
    try {
      return FindFamily(root_);
    } catch (const InputError&) {
      return {};  // The root has ended.
    }
  }

  pid_t root_;
  std::map<pid_t, std::unique_ptr<LiveProcess>> members_;
};

class FollowedFile {
 public:
  explicit FollowedFile(const std::string& path) : path_(path), reader_(path) {}

  // Nothing before it has a header.
  std::optional<Recording> Look() {
    std::ifstream input(path_, std::ios::binary);
    has_ended_ = !input.seekg(static_cast<std::streamoff>(bytes_read_));
    if (!has_ended_) bytes_read_ += reader_.ReadOn(input, recording_);
    if (!reader_.HasHeader()) return std::nullopt;
    recording_.samples.clear();
    has_ended_ = has_ended_ || recording_.end || recording_.death || recording_.snapshot ||
                 (live_ ? !live_->IsRunning() : IsLocal() && !Exists(Pid()));
    if (has_ended_) return recording_;
    // A file has only the last sample, which an idle process does not renew.
    if (!live_ && IsLocal()) Attach();
    return live_ ? live_->Look() : recording_;
  }

  bool HasEnded() const { return has_ended_; }

 private:
  pid_t Pid() const { return static_cast<pid_t>(recording_.header.process.pid); }

  bool IsLocal() const {
    utsname system{};
    return uname(&system) == 0 && recording_.header.process.host == system.nodename;
  }

  void Attach() {
    try {
      live_ = LiveProcess::Attach(Pid());
    } catch (const InputError&) {
      return;  // Whoever may read the file gets what that has.
    }
    if (live_ && live_->Look().header.process.Identity() != recording_.header.process.Identity()) live_.reset();
  }

  std::string path_;
  RecordingReader reader_;
  size_t bytes_read_ = 0;
  Recording recording_;
  std::unique_ptr<LiveProcess> live_;
  bool has_ended_ = false;
};

class FollowedFolder : public WatchSource {
 public:
  explicit FollowedFolder(std::string folder) : folder_(std::move(folder)) {}

  std::vector<Recording> Look() override {
    std::vector<Recording> all;
    for (const std::string& path : ListRecordings(folder_)) {
      FollowedFile& file = files_.try_emplace(path, path).first->second;
      if (auto now = file.HasEnded() ? std::nullopt : file.Look()) all.push_back(std::move(*now));
    }
    return all;
  }

  bool IsOver() const override {
    return !files_.empty() &&
           std::all_of(files_.begin(), files_.end(), [](const auto& file) { return file.second.HasEnded(); });
  }

 private:
  std::string folder_;
  std::map<std::string, FollowedFile> files_;
};

}  // namespace

std::unique_ptr<WatchSource> WatchSource::For(const WatchRequest& request) {
  if (request.process != 0) return std::make_unique<ProcessFamily>(request.process);
  return std::make_unique<FollowedFolder>(request.folder);
}

}  // namespace clsan
