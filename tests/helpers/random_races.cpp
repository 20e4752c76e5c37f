// random_races SEED: a random program of queues, events, user events and waits. It prints the races that a model finds
// by comparing all pairs of commands byte by byte, in the transitive closure of the order: "SIZE SITE SITE", with the
// size of the object.

#include <bitset>
#include <cstdio>
#include <deque>
#include <functional>
#include <random>
#include <set>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr size_t kSites = 24;
constexpr size_t kSteps = 60;
constexpr size_t kMostNodes = 1024;
constexpr size_t kUnit = 512;  // No device needs a sub-buffer aligned to more.
constexpr size_t kWidestRange = 8;
constexpr const char* kSource = R"(
kernel void put(global uchar* a, int first, int stride) { a[first + stride * get_global_id(0)] = 1; }
kernel void look(global uchar* a, int first, int stride) { volatile uchar seen = a[first + stride * get_global_id(0)]; }
)";

using Nodes = std::bitset<kMostNodes>;
using Bytes = std::bitset<4 * kUnit>;

// The report tells them apart by their names.
template <size_t Number>
[[gnu::noinline]] void Site(const std::function<void()>& call) {
  call();
}

void AtSite(size_t number, const std::function<void()>& call) {
  constexpr auto kAll = []<size_t... I>(std::index_sequence<I...>) { return std::array{Site<I>...}; }
  (std::make_index_sequence<kSites>());
  kAll.at(number)(call);
}

struct View {
  Owned<cl_mem> handle;
  size_t size;
  size_t root;
  size_t origin = 0;
};

struct Touch {
  size_t view;
  bool writes;
  Bytes bytes;
};

// A command, or a user event.
struct Node {
  Nodes after{};    // It starts only when these have ended.
  Nodes held_by{};  // The user events that may hold it up, on a driver that runs every queue in order.
  size_t site = 0;
  std::vector<Touch> touches{};
  cl_event event = nullptr;
};

struct Lane {
  Owned<cl_command_queue> queue;
  bool in_order;
  Nodes all{};
  Nodes barriers{};
  Nodes held_by{};
};

class RandomRaces {
 public:
  explicit RandomRaces(unsigned seed) : random_(seed) {
    for (size_t i = 1 + Below(3); i > 0; --i) lanes_.push_back({app_.Queue(), true});
    if (app_.Has(CL_DEVICE_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) && Below(2) == 0)
      lanes_.push_back({app_.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), false});
    AddView(app_.Filled(4 * kUnit), 4 * kUnit, 0);
    AddView(app_.Filled(100), 100, 1);
    AddView(app_.Filled(101), 101, 2);
    AddView(App::SubBuffer(views_[0].handle, 0, kUnit + 1), kUnit + 1, 0);
    AddView(App::SubBuffer(views_[0].handle, kUnit, kUnit), kUnit, 0, kUnit);
    AddView(App::SubBuffer(views_[0].handle, 2 * kUnit, kUnit + 2), kUnit + 2, 0, 2 * kUnit);
    // PoCL 3.1 may abort if a kernel gets its widest range while it is running.
    for (cl_kernel kernel : kernels_) app_.Launch(kernel, {.global = kWidestRange}, views_[1].handle, 0, 1);
    app_.Finish();
  }

  void Run() {
    using Step = void (RandomRaces::*)();
    constexpr Step kChoices[] = {
        &RandomRaces::Launches, &RandomRaces::Launches, &RandomRaces::Launches, &RandomRaces::Fill,  &RandomRaces::Read,
        &RandomRaces::Write,    &RandomRaces::Copy,     &RandomRaces::Map,      &RandomRaces::Fence, &RandomRaces::Wait,
        &RandomRaces::Finish,   &RandomRaces::AddGate,  &RandomRaces::OpenGate};
    for (size_t step = 0; step < kSteps; ++step) (this->*kChoices[Below(std::size(kChoices))])();
    while (closed_.any()) OpenGate();
    for (const Lane& lane : lanes_) Check(clFinish(lane.queue));
    for (const Node& node : nodes_) Check(Release(node.event));
    PrintRaces();
  }

 private:
  using Enqueue = std::function<cl_int(cl_command_queue, cl_uint, const cl_event*, cl_event*)>;

  struct Options {
    bool blocking = false;
    bool is_marker = false;
    bool is_barrier = false;
    std::optional<size_t> site{};
  };

  // Findings on objects from one line are merged, and GCC gives the calls inside a braced list no line of their own.
  void AddView(Owned<cl_mem> handle, size_t size, size_t root, size_t origin = 0) {
    views_.push_back({std::move(handle), size, root, origin});
  }

  size_t Below(size_t limit) { return random_() % limit; }
  Lane& AnyLane() { return lanes_[Below(lanes_.size())]; }

  static Bytes Rows(size_t first, size_t width, size_t pitch = 0, size_t rows = 1) {
    Bytes bytes;
    for (size_t i = 0; i < rows * width; ++i) bytes.set(first + i / width * pitch + i % width);
    return bytes;
  }

  std::vector<size_t> SomeEvents() {
    std::vector<size_t> chosen;
    for (size_t i = nodes_.empty() ? 0 : Below(3); i > 0; --i)
      chosen.push_back(nodes_.size() - 1 - Below(std::min<size_t>(nodes_.size(), 6)));
    return chosen;
  }

  bool CanWait(const Lane& lane, const std::vector<size_t>& events) const {
    Nodes held_by = lane.held_by;
    for (const size_t event : events) held_by |= nodes_[event].held_by;
    return (held_by & closed_).none();
  }

  void Submit(Lane& lane, const std::vector<size_t>& events, const Options& options, std::vector<Touch> touches,
              const Enqueue& enqueue) {
    const bool follows_all = lane.in_order || ((options.is_marker || options.is_barrier) && events.empty());
    Node node{waited_ | (follows_all ? lane.all : lane.barriers),
              {},
              options.site ? *options.site : Below(kSites),
              std::move(touches)};
    std::vector<cl_event> list;
    for (const size_t event : events) {
      node.after.set(event);
      lane.held_by |= nodes_[event].held_by;
      list.push_back(nodes_[event].event);
    }
    node.held_by = lane.held_by;
    AtSite(node.site,
           [&] { Check(enqueue(lane.queue, list.size(), list.empty() ? nullptr : list.data(), &node.event)); });
    Check(clFlush(lane.queue));
    lane.all.set(nodes_.size());
    if (options.is_barrier) lane.barriers.set(nodes_.size());
    if (options.blocking) waited_.set(nodes_.size());
    nodes_.push_back(std::move(node));
  }

  // From one site, so that most are repeats.
  void Launches() {
    const size_t site = Below(kSites);
    const size_t view = Below(views_.size());
    Lane& lane = AnyLane();
    for (size_t i = 1 + Below(6); i > 0; --i) {
      const size_t first = Below(60);
      const size_t stride = 1 + Below(4);
      const size_t count = 1 + Below(kWidestRange);
      const size_t local = 1;
      App::SetArguments(kernels_[site % 2], views_[view].handle, static_cast<int>(first), static_cast<int>(stride));
      Submit(lane, Below(6) == 0 ? SomeEvents() : std::vector<size_t>(), {.site = site},
             {{view, site % 2 == 0, Rows(first, 1, stride, count)}}, [&](cl_command_queue queue, auto... rest) {
               return clEnqueueNDRangeKernel(queue, kernels_[site % 2], 1, nullptr, &count, &local, rest...);
             });
    }
  }

  void Fill() {
    const size_t view = Below(views_.size());
    const size_t first = Below(80);
    const size_t size = 1 + Below(20);
    Submit(AnyLane(), SomeEvents(), {}, {{view, true, Rows(first, size)}}, [&](cl_command_queue queue, auto... rest) {
      return clEnqueueFillBuffer(queue, views_[view].handle, "x", 1, first, size, rest...);
    });
  }

  void Transfer(bool writes) {
    const size_t view = Below(views_.size());
    const size_t origin[] = {Below(4), Below(4), 0};
    const size_t zero[3] = {};
    const size_t region[] = {1 + Below(4), 1 + Below(4), 1};
    const size_t pitch = 8 + Below(4);
    Lane& lane = AnyLane();
    const std::vector<size_t> events = SomeEvents();
    const bool blocking = CanWait(lane, events) && Below(3) == 0;
    char* host = host_.emplace_back().data();
    Submit(lane, events, {.blocking = blocking},
           {{view, writes, Rows(origin[1] * pitch + origin[0], region[0], pitch, region[1])}},
           [&](cl_command_queue queue, auto... rest) {
             const auto call = [&](auto function) {
               return function(queue, views_[view].handle, blocking, origin, zero, region, pitch, 0, 0, 0, host,
                               rest...);
             };
             return writes ? call(clEnqueueWriteBufferRect) : call(clEnqueueReadBufferRect);
           });
  }

  void Read() { Transfer(false); }
  void Write() { Transfer(true); }

  void Copy() {
    const size_t from = Below(views_.size());
    const size_t to = Below(views_.size());
    const size_t offsets[] = {Below(80), Below(80)};
    const size_t size = 1 + Below(20);
    if (views_[from].root == views_[to].root) return;
    Submit(AnyLane(), SomeEvents(), {}, {{from, false, Rows(offsets[0], size)}, {to, true, Rows(offsets[1], size)}},
           [&](cl_command_queue queue, auto... rest) {
             return clEnqueueCopyBuffer(queue, views_[from].handle, views_[to].handle, offsets[0], offsets[1], size,
                                        rest...);
           });
  }

  void Map() {
    const size_t view = 1 + Below(2);
    const size_t first = Below(80);
    const size_t size = 1 + Below(20);
    const bool writes = Below(2) == 0;
    Lane& lane = AnyLane();
    if (!CanWait(lane, {})) return;
    const std::vector<Touch> touches = {{view, writes, Rows(first, size)}};
    void* pointer = nullptr;
    Submit(lane, {}, {.blocking = true}, touches, [&](cl_command_queue queue, auto... rest) {
      cl_int error = CL_SUCCESS;
      pointer = clEnqueueMapBuffer(queue, views_[view].handle, CL_TRUE, writes ? CL_MAP_WRITE : CL_MAP_READ, first,
                                   size, rest..., &error);
      return error;
    });
    Submit(lane, {}, {}, writes ? touches : std::vector<Touch>(), [&](cl_command_queue queue, auto... rest) {
      return clEnqueueUnmapMemObject(queue, views_[view].handle, pointer, rest...);
    });
  }

  void Fence() {
    const bool is_barrier = Below(2) == 0;
    Submit(AnyLane(), SomeEvents(), {.is_marker = !is_barrier, .is_barrier = is_barrier}, {},
           is_barrier ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList);
  }

  void Wait() {
    for (const size_t event : SomeEvents()) {
      if ((nodes_[event].held_by & closed_).any()) continue;
      Check(clWaitForEvents(1, &nodes_[event].event));
      waited_.set(event);
    }
  }

  void Finish() {
    const Lane& lane = AnyLane();
    if (!CanWait(lane, {})) return;
    Check(clFinish(lane.queue));
    waited_ |= lane.all;
  }

  void AddGate() {
    closed_.set(nodes_.size());
    nodes_.push_back({.held_by = Nodes().set(nodes_.size()), .event = app_.UserEvent().Leak()});
  }

  void OpenGate() {
    if (closed_.none()) return;
    size_t gate = Below(nodes_.size());
    while (!closed_[gate]) gate = (gate + 1) % nodes_.size();
    closed_.reset(gate);
    nodes_[gate].after = waited_;
    Check(clSetUserEventStatus(nodes_[gate].event, CL_COMPLETE));
  }

  // The size of the object that they race on, or zero.
  size_t Conflict(const Touch& a, const Touch& b) const {
    const View& first = views_[a.view];
    const View& second = views_[b.view];
    if (!(a.writes || b.writes) || first.root != second.root) return 0;
    if (a.view == b.view) return (a.bytes & b.bytes).any() ? first.size : 0;
    return (Rows(first.origin, first.size) & Rows(second.origin, second.size)).any() ? views_[first.root].size : 0;
  }

  void PrintRaces() {
    for (size_t via = 0; via < nodes_.size(); ++via) {
      for (Node& node : nodes_) {
        if (node.after[via]) node.after |= nodes_[via].after;
      }
    }
    for (size_t j = 0; j < nodes_.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        if (!nodes_[j].after[i] && !nodes_[i].after[j]) PrintConflicts(nodes_[i], nodes_[j]);
      }
    }
  }

  void PrintConflicts(const Node& one, const Node& other) const {
    for (const Touch& a : one.touches) {
      for (const Touch& b : other.touches) {
        if (const size_t size = Conflict(a, b))
          std::printf("%zu %zu %zu\n", size, std::min(one.site, other.site), std::max(one.site, other.site));
      }
    }
  }

  const App app_;
  std::mt19937 random_;
  const std::array<Owned<cl_kernel>, 2> kernels_{app_.Kernel("put", kSource), app_.Kernel("look", kSource)};
  std::deque<std::array<char, 16>> host_;
  std::vector<Lane> lanes_;
  std::vector<View> views_;
  std::vector<Node> nodes_;
  Nodes waited_;
  Nodes closed_;
};

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  clsan::test::Require(argc == 2);
  clsan::test::RandomRaces(std::stoul(argv[1])).Run();
}
