#include "live_process.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/clock.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

// From any of its threads: the first may have ended. Empty if it is gone, or not for this user to read.
std::string ReadAbout(pid_t process, const char* file) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(Cat("/proc/", process, "/task"), gone), end; !gone && thread != end;
       thread.increment(gone)) {
    std::ostringstream text;
    if (text << std::ifstream(thread->path() / file).rdbuf()) return text.str();
  }
  return "";
}

InputError NotTheOwner(pid_t process) {
  return InputError{Cat("only its owner may look at process ", process, ": ", LastSystemError())};
}

// The System V segments that it has attached for writing, which a watcher has not. Their ids stand in place of inodes.
std::vector<int> SegmentsOf(pid_t process) {
  std::vector<int> segments;
  std::istringstream maps(ReadAbout(process, "maps"));
  for (std::string line; std::getline(maps, line);) {
    std::string ignored;
    std::string permissions;
    int64_t inode = 0;
    std::string path;
    std::istringstream(line) >> ignored >> permissions >> ignored >> ignored >> inode >> path;
    if (permissions == "rw-s" && path.starts_with("/SYSV")) segments.push_back(static_cast<int>(inode));
  }
  return segments;
}

std::multimap<pid_t, pid_t> ChildrenByParent() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status, '\0');
    const auto process = static_cast<pid_t>(std::atoi(entry.path().filename().c_str()));
    char state = 0;
    pid_t parent = 0;
    // Its name comes first, and may have any character.
    if (process > 0 && std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent)
      children.emplace(parent, process);
  }
  return children;
}

}  // namespace

std::unique_ptr<LiveProcess> LiveProcess::Attach(pid_t process) {
  for (const int segment : SegmentsOf(process)) {
    shmid_ds facts{};
    if (shmctl(segment, IPC_STAT, &facts) != 0 && errno == EACCES) throw NotTheOwner(process);
    // A child that is about to call exec still has its parent's.
    void* const address = facts.shm_cpid == process ? shmat(segment, nullptr, SHM_RDONLY) : MAP_FAILED;
    if (address == MAP_FAILED) continue;
    auto live = std::make_unique<LiveProcess>(process, segment, static_cast<const Board*>(address));
    const uint64_t mark = live->board_->mark;
    if (mark == Board::kMark && facts.shm_segsz == sizeof(Board)) return live;
    if (mark >> 32 == Board::kMark >> 32)
      throw InputError(Cat("process ", process, " runs under another version of clsan; use the command of that one"));
  }
  return nullptr;
}

LiveProcess::~LiveProcess() { shmdt(board_); }

bool LiveProcess::IsRunning() const {
  const std::vector<int> segments = SegmentsOf(process_);
  return std::count(segments.begin(), segments.end(), segment_) > 0;
}

Recording LiveProcess::Look() {
  const size_t written = std::clamp<size_t>(board_->journal_bytes, bytes_read_, board_->journal.size());
  std::istringstream news(std::string(board_->journal.data() + bytes_read_, written - bytes_read_));
  bytes_read_ += reader_.ReadOn(news, journal_);

  Recording now = journal_;
  now.snapshot = {WallClockMs()};
  now.totals = board_->totals.Load();
  for (auto& [id, finding] : now.findings) {
    if (id < board_->finding_counts.size())
      finding.count = std::max<uint64_t>(finding.count, board_->finding_counts[id]);
  }
  for (auto& [stack, site] : now.sites) {
    if (stack >= board_->sites.size()) continue;
    const Board::Live live = board_->sites[stack].live.Load();
    site.count = live.count;
    site.bytes = live.bytes;
    if (const auto growth = board_->sites[stack].growth.Load(); growth.objects != 0)
      now.AddFinding(DescribeGrowth(stack, site.object, growth));
  }
  if (board_->has_overflowed) {
    now.Apply(Unchecked{"later sites and findings", "the process has more stacks than can be shown while it runs", 1,
                        "lower stack_depth, or use output and clsan report"});
  }
  return now;
}

std::vector<pid_t> FindFamily(pid_t root) {
  if (!std::ifstream(Cat("/proc/", root, "/maps")))
    throw errno == ENOENT || errno == ESRCH ? InputError(Cat("there is no process ", root)) : NotTheOwner(root);
  const std::multimap<pid_t, pid_t> children = ChildrenByParent();
  std::vector<pid_t> family = {root};
  for (size_t i = 0; i < family.size(); ++i) {
    for (auto [child, end] = children.equal_range(family[i]); child != end; ++child)
      AppendUnique(family, child->second);
  }
  return family;
}

bool IsAlive(pid_t process) { return !ReadAbout(process, "maps").empty(); }

bool HasClsanAttached(pid_t process) {
  return Cat(ReadAbout(process, "maps"), ReadAbout(process, "environ")).find("libclsan.so") != std::string::npos;
}

std::string NoCheckedProcess(pid_t root) {
  return Cat("neither process ", root,
             " nor one under it has called OpenCL under clsan; or it has allow_watch=0, or an IPC namespace of its "
             "own, as in a container");
}

}  // namespace clsan
