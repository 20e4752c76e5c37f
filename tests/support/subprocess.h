#pragma once

#include <sys/types.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace clsan::test {

using Command = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

struct Outcome {
  int status = -1;  // Stays so if a signal ended the process.
  int signal = 0;
  std::string out;
  std::string err;
};

// Runs to the end. Of the variables that affect clsan, the command gets only those in `environment`.
Outcome Execute(const Command& command, const Environment& environment = {});

// The same, but with a pseudo-terminal as stderr.
Outcome ExecuteOnTerminal(const Command& command, const Environment& environment);

// A command that runs beside the test, until its input ends.
class Background {
 public:
  Background(const Command& command, const Environment& environment);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  pid_t Id() const { return id_; }
  // Gives it a line, and returns its answer without the line end.
  std::string Ask(const std::string& line);
  // Its output, up to the first line that has `text` or to its end.
  std::string ReadUntil(const std::string& text);

 private:
  pid_t id_;
  int input_;
  std::FILE* output_;
};

}  // namespace clsan::test
