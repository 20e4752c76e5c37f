#pragma once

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

}  // namespace clsan::test
