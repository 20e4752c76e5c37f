// moves_stderr closed|redirected|captured FILE: has FILE on descriptor 2, by accident, on purpose or for a while, and
// leaks a buffer.

#include <fcntl.h>
#include <unistd.h>

#include <string_view>

#include "scenarios/harness/app.h"

int main(int argc, char** argv) {
  using namespace clsan::test;
  Require(argc == 3);
  if (argv[1] == std::string_view("closed")) close(STDERR_FILENO);
  const int saved = argv[1] == std::string_view("captured") ? dup(STDERR_FILENO) : -1;
  const int file = open(argv[2], O_WRONLY | O_CREAT, 0600);
  Require(write(file, "data", 4) == 4 && (file == STDERR_FILENO || dup2(file, STDERR_FILENO) == STDERR_FILENO));
  App().Buffer(100).Leak();
  if (saved >= 0) dup2(saved, STDERR_FILENO);
}
