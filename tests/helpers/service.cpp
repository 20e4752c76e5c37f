// A server that takes one order a line, and answers each with a line. Between them it makes no call.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

class Service {
 public:
  void Remember() { history_.push_back(app_.Buffer(4096)); }

  void Serve(bool remembers) {
    const Owned scratch = app_.Buffer(1 << 20);
    app_.Zero(scratch, 0, 1);
    if (remembers) Remember();
    app_.Finish();
    AdvanceClock(100);
  }

  void Overrun() {
    app_.Zero(weights_, 100'000, 1);
    app_.Finish();
  }

  // The call makes two objects.
  void MapAndKeep() {
    cl_event done = nullptr;
    Require(clEnqueueMapBuffer(app_.queue, weights_, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, nullptr, &done, nullptr));
    Check(clReleaseEvent(done));
  }

 private:
  App app_;
  Owned<cl_mem> weights_ = app_.Filled(100'000);
  std::vector<Owned<cl_mem>> history_;
};

size_t CountEntries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

}  // namespace
}  // namespace clsan::test

int main() {
  using namespace clsan::test;
  Service service;
  for (std::string order; std::cin >> order && order != "quit";) {
    int times = 1;
    if (order == "serve" || order == "hoard" || order == "overrun") std::cin >> times;
    for (int i = 0; i < times; ++i) {
      if (order == "serve" || order == "hoard") service.Serve(order == "hoard");
      if (order == "overrun") service.Overrun();
    }
    if (order == "map") service.MapAndKeep();
    if (order == "fork") {
      const pid_t child = fork();
      if (child == 0) {
        service.Remember();
        _exit(0);
      }
      waitpid(child, nullptr, 0);
    }
    if (order == "worker" && fork() == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      service.Remember();
      std::cout << getpid() << std::endl;
      pause();
    }
    if (order == "worker") continue;
    if (order == "pid") {
      std::cout << getpid() << std::endl;
    } else if (order == "resources") {
      std::cout << CountEntries("/proc/self/task") << " threads, " << CountEntries("/proc/self/fd") << " files"
                << std::endl;
    } else {
      std::cout << "done" << std::endl;
    }
  }
}
