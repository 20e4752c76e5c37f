// loses_output HOW FOLDER: makes a fault, makes clsan's output folder useless, and makes another.

#include <sys/resource.h>

#include <filesystem>
#include <fstream>

#include "scenarios/harness/app.h"

int main(int argc, char** argv) {
  using namespace clsan::test;
  namespace fs = std::filesystem;
  Require(argc == 3);
  const std::string how = argv[1];
  const App app;
  clReleaseMemObject(app.Buffer(16).Reset());
  const fs::path recording = *fs::directory_iterator(argv[2]);
  if (how == "size-limit") {
    const rlimit limit{1 << 20, 1 << 20};
    std::ofstream(recording, std::ios::app) << std::string(limit.rlim_cur, '\n');
    Require(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  } else if (how == "full-disk") {
    fs::remove(recording);
    fs::create_symlink("/dev/full", recording);
  } else {
    fs::remove_all(argv[2]);
  }
  Require(app.Read(app.Filled(100, 3).Leak(), 100)[99] == 3);
}
