// page_subjects NAME: programs whose reports the tests of the page look at.

#include <array>
#include <csignal>
#include <map>

#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

constexpr size_t kMegabyte = 1 << 20;

constexpr const char* kKernels = R"(
kernel void fill(global float* out) { out[get_global_id(0)] = 1; }

// Each work-group sums its part of the input.
kernel void reduce(global const float* in, global float* sums, local float* part) {
  const int id = get_local_id(0);
  part[id] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    // Each step needs a barrier.
    if (id < step) {
      const float other = part[id + step];
      part[id] += other;
    }
  }
  if (id == 0) sums[get_group_id(0)] = part[0];
}

kernel void blur(global const float* in, global float* out) {
  const int i = get_global_id(0);
  out[i] = (in[i] + in[i + 1] + in[i + 2]) / 3;
}
)";

cl_mem Allocate(const App& app, size_t size) { return app.Buffer(size).Leak(); }

template <size_t Number>
void MakeAtSite(const App& app) {
  Allocate(app, 1000 + Number);
}

template <size_t... Numbers>
void MakeAtSites(const App& app, std::index_sequence<Numbers...> /*numbers*/) {
  for (const auto make : {MakeAtSite<Numbers>...}) make(app);
}

void LeakAtManySites() { MakeAtSites(App(), std::make_index_sequence<400>()); }

void KilledInAWait() {
  App app;
  MakeAtSites(app, std::make_index_sequence<30>());
  const Owned scratch = app.Buffer(64);
  for (int i = 0; i < 100; ++i) {
    app.Zero(scratch, 0, 1);
    app.Finish();
  }
  raise(SIGKILL);
}

// No allowance for early samples is left by then.
void KilledAfterALargeAllocation() {
  App app;
  for (int i = 0; i < 300; ++i) {
    app.Zero(app.Buffer(64), 0, 1);
    app.Finish();
  }
  for (int i = 0; i <= 40; ++i) Allocate(app, i < 40 ? 1000 : 100 * kMegabyte);
  raise(SIGKILL);
}

void LeakThrice() {
  const App app;
  if (!std::getenv("FIRST_IS_FIXED")) Allocate(app, 5000);
  Allocate(app, 90'000);
  Allocate(app, 100);
}

void LeakTiles(const App& app) {
  for (int i = 0; i < 100; ++i) App::SubBuffer(app.Buffer(2 * kMegabyte), 0, 64).Leak();
}

// Beside those of the tiles, two parents stay: one for its second view, and one for its mapping.
template <int Signal>
void ViewsComeAndGo() {
  const App app;
  LeakTiles(app);
  App::SubBuffer(app.Buffer(kMegabyte), 0, 64).Reset();
  Owned shared = app.Buffer(30'000);
  Owned first = App::SubBuffer(shared, 0, 64);
  App::SubBuffer(shared, 0, 128).Leak();
  shared.Reset();
  first.Reset();
  app.Map(app.Filled(5000), CL_MAP_WRITE, 0, 8);
  app.Finish();
  if (Signal != 0) Signal == SIGABRT ? std::abort() : void(raise(Signal));
}

void RememberRequest(const App& app, std::vector<Owned<cl_mem>>& kept) { kept.emplace_back(Allocate(app, 16)); }

template <size_t... Numbers>
std::vector<Owned<cl_mem>> LoadTables(const App& app, std::index_sequence<Numbers...> /*numbers*/) {
  std::vector<Owned<cl_mem>> tables;
  const auto load = [&]<size_t Number>() {
    for (int i = 0; i < 64; ++i) tables.emplace_back(Allocate(app, 8192 + Number));
  };
  (load.template operator()<Numbers>(), ...);
  return tables;
}

// By bytes and by objects, it stays the least of its program's sites.
void SmallSiteGrows() {
  const App app;
  std::vector kept = LoadTables(app, std::make_index_sequence<20>());
  for (int i = 0; i < 50; ++i) {
    RememberRequest(app, kept);
    app.Finish();
    AdvanceClock(100);
  }
}

void HoldAndRelease() { App().Buffer(kMegabyte).Reset(); }

void KeepInCache(cl_mem buffer) { Check(clRetainMemObject(buffer)); }
Owned<cl_mem> MakeAtlas(const App& app) { return app.Buffer(kMegabyte); }

void LeakWithAHistory() {
  const App app;
  KeepInCache(App::SubBuffer(MakeAtlas(app), 0, 64));
  app.UserEvent().Leak();
}

// With --detect races --kernel-filter 'reduce|blur', a finding for each picture.
void OneOfEachPicture() {
  const App app;
  const Owned other = app.Queue();
  const Owned in = app.Filled(4096, 0);
  const Owned out = app.Filled(4096, 0);
  const Owned fill = app.Kernel("fill", kKernels);
  app.Launch(fill, {.global = 1024, .local = 64}, app.Buffer(4000));
  app.Launch(app.Kernel("blur", kKernels), {.global = 1024, .local = 64}, in, out);
  const Owned reduce = app.Kernel("reduce", kKernels);
  Check(clSetKernelArg(reduce, 2, 64 * sizeof(float), nullptr));
  app.Launch(reduce, {.global = 1024, .local = 64}, in, out);
  app.Finish();

  std::array<float, 100> result{};
  app.Launch(fill, {.global = 1024, .local = 64}, out);
  Check(clEnqueueReadBuffer(other, out, CL_TRUE, 0, sizeof result, result.data(), 0, nullptr, nullptr));
  app.Finish();
  LeakTiles(app);
}

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  using namespace clsan::test;
  const std::map<std::string, void (*)()> subjects = {{"many-sites", LeakAtManySites},
                                                      {"killed", KilledInAWait},
                                                      {"views", ViewsComeAndGo<0>},
                                                      {"views-killed", ViewsComeAndGo<SIGKILL>},
                                                      {"views-aborted", ViewsComeAndGo<SIGABRT>},
                                                      {"growing", SmallSiteGrows},
                                                      {"holds", HoldAndRelease},
                                                      {"history", LeakWithAHistory},
                                                      {"pictures", OneOfEachPicture},
                                                      {"thrice", LeakThrice},
                                                      {"killed-large", KilledAfterALargeAllocation}};
  Require(argc == 2 && subjects.contains(argv[1]));
  subjects.at(argv[1])();
}
