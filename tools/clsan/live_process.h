#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "report/board.h"
#include "report/recording.h"

namespace clsan {

// A process that runs under clsan on this host, seen through its Board.
class LiveProcess {
 public:
  // Null if it has no board, or is gone. Throws InputError if it is another user's.
  static std::unique_ptr<LiveProcess> Attach(pid_t process);

  LiveProcess(pid_t process, int segment, const Board* board) : process_(process), segment_(segment), board_(board) {}
  LiveProcess(const LiveProcess&) = delete;
  LiveProcess& operator=(const LiveProcess&) = delete;
  ~LiveProcess();

  bool IsRunning() const;

  // A snapshot of this moment, whose sites have their counts.
  Recording Look();

 private:
  pid_t process_;
  int segment_;
  const Board* board_;
  RecordingReader reader_{"the board"};
  size_t bytes_read_ = 0;
  Recording journal_;
};

// The process and all under it, such as the launcher's program or a server's workers. Throws InputError if there is no
// such process, or it is another user's.
std::vector<pid_t> FindFamily(pid_t root);

// These are false for another user's.
bool IsAlive(pid_t process);
// Even if it has yet to call OpenCL.
bool HasClsanAttached(pid_t process);

// The message for a family in which no process has a board.
std::string NoCheckedProcess(pid_t root);

}  // namespace clsan
