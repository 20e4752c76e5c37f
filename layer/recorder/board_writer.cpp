#include "recorder/board_writer.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include <cerrno>

#include "options/settings.h"

namespace clsan::board {
namespace {

constinit std::atomic<Board*> current = nullptr;
constinit std::atomic<bool> is_impossible = false;

[[gnu::noinline]] Board* Make() {
  const int error = errno;
  const int id = CurrentSettings().allow_watch ? shmget(IPC_PRIVATE, sizeof(Board), 0600 | SHM_NORESERVE) : -1;
  void* const address = id < 0 ? MAP_FAILED : shmat(id, nullptr, 0);
  if (id >= 0) shmctl(id, IPC_RMID, nullptr);  // Linux lets others attach it for as long as it is in use.
  if (address == MAP_FAILED) {
    is_impossible = true;
  } else if (Board* none = nullptr; current.compare_exchange_strong(none, static_cast<Board*>(address))) {
    madvise(address, sizeof(Board), MADV_DONTDUMP);
  } else {
    shmdt(address);
  }
  errno = error;
  return current;
}

Board* Current() {
  Board* board = current.load(std::memory_order_acquire);
  return board || is_impossible ? board : Make();
}

Board::Site* Find(StackId site) {
  Board* board = Current();
  if (!board) return nullptr;
  if (site < board->sites.size()) return &board->sites[site];
  board->has_overflowed = true;
  return nullptr;
}

}  // namespace

bool Exists() { return Current(); }

void SetLive(StackId site, Board::Live live) {
  if (Board::Site* found = Find(site)) found->live.Store(live);
}

void Append(const Record& record) {
  Board* board = Current();
  if (!board || board->has_overflowed) return;
  const std::string text = Serialize(record);
  if (text.size() > board->journal.size() - board->journal_bytes) {
    board->has_overflowed = true;
    return;
  }
  text.copy(&board->journal[board->journal_bytes], text.size());
  board->journal_bytes += text.size();
  board->mark = Board::kMark;
}

void SetTotals(const Totals& totals) {
  if (Board* board = Current()) board->totals.Store(totals);
}

void SetGrowth(StackId site, const GrowthDetector::Growth& growth) {
  if (Board::Site* found = Find(site)) found->growth.Store(growth);
}

void SetFindingCount(uint32_t id, uint64_t count) {
  if (Board* board = Current(); board && id < board->finding_counts.size()) board->finding_counts[id] = count;
}

void ForgetParent() {
  if (Board* board = current.exchange(nullptr)) shmdt(board);
}

}  // namespace clsan::board
