#pragma once

#include <sys/types.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace clsan {

class StartError : public std::runtime_error {
 public:
  StartError(const std::string& message, int status) : std::runtime_error(message), status_(status) {}

  // What a shell would exit with.
  int Status() const { return status_; }

 private:
  int status_;
};

struct Ending {
  pid_t process;
  int status;  // As waitpid gives it.
};

// Runs a command with `variables` added to the environment, and passes on the signals that this process gets. Throws
// StartError.
Ending RunToEnd(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables);

// Dies of the signal that killed the child, so that a shell sees what it would have seen.
[[noreturn]] void DieOf(int signal);

}  // namespace clsan
