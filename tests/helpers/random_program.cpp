// random_program FIRST_SEED COUNT [plant]: random correct OpenCL programs, which print all that they can observe, and
// check what they download against a model. With "plant", each makes one stray write, and prints its offset and the
// size of its object. TRACE=1 lists the commands. WITHOUT names features to leave out.

#include <cstdio>
#include <cstring>
#include <deque>
#include <random>

#include <algorithm>
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr size_t kAlignment = 512;
constexpr const char* kSource = R"(
kernel void blend(global uchar* out, global const uchar* in, int in_size, int salt) {
  int i = get_global_id(0);
  out[i] = out[i] * 3 + in[i % in_size] + salt;
}
kernel void poke(global uchar* out, int at) { out[at] = 0; }
)";

// To narrow a failure down.
bool Uses(const char* feature) {
  const char* without = std::getenv("WITHOUT");
  return !without || !std::strstr(without, feature);
}

class RandomProgram {
 public:
  RandomProgram(const App& app, cl_program program, unsigned seed)
      : app_(app),
        random_(seed),
        blend_(clCreateKernel(program, "blend", nullptr)),
        poke_(clCreateKernel(program, "poke", nullptr)) {
    queues_.push_back(app.Queue());
    queues_.push_back(app.Queue());
    if (Uses("out-of-order") && app.Has(CL_DEVICE_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
      queues_.push_back(app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    for (int i = 0; i < 3; ++i) AddFamily();
  }

  void Run(bool plant) {
    using Step = void (RandomProgram::*)();
    constexpr Step kSteps[] = {&RandomProgram::Launch,  &RandomProgram::Launch, &RandomProgram::Launch,
                               &RandomProgram::Write,   &RandomProgram::Read,   &RandomProgram::Copy,
                               &RandomProgram::Fill,    &RandomProgram::Map,    &RandomProgram::Query,
                               &RandomProgram::Replace, &RandomProgram::Wait,   &RandomProgram::Gate};
    const size_t stray_step = Below(80);
    for (; step_ < 80; ++step_) {
      if (plant && step_ == stray_step) Plant();
      parts_.clear();
      (this->*kSteps[Below(std::size(kSteps))])();
    }
    FinishAll();
    for (Family& family : families_) Download(family, Whole(family, family.views[0]));
    FinishAll();
    for (const Downloaded& download : downloads_) {
      if (download.bytes != download.expected) std::printf("WRONG contents at step %zu\n", download.step);
    }
  }

 private:
  struct View {
    Owned<cl_mem> handle;
    size_t size;
    size_t origin = 0;
  };

  // A buffer and its sub-buffers. Each command on any of them waits for the one before.
  struct Family {
    std::deque<View> views;
    cl_mem_flags flags;
    std::optional<Owned<cl_event>> last;
    std::vector<uint8_t> model{};
  };

  struct Part {
    cl_mem handle;
    size_t offset;
    size_t size;
    uint8_t* model;
  };

  struct Downloaded {
    size_t step;
    std::vector<uint8_t> bytes;
    std::vector<uint8_t> expected;
  };

  static Part Whole(Family& family, const View& view) {
    return {view.handle, 0, view.size, &family.model[view.origin]};
  }

  size_t Below(size_t limit) { return random_() % limit; }
  Family& AnyFamily() { return families_[Below(families_.size())]; }
  View& AnyView(Family& family) {
    View& view = family.views[Below(family.views.size())];
    parts_ += (&view == &family.views[0] ? "; whole " : "; view ") + std::to_string(view.origin) + '+' +
              std::to_string(view.size);
    return view;
  }

  Part AnyPart(Family& family) {
    const View& view = AnyView(family);
    if (Below(2) == 0) return Whole(family, view);
    const size_t offset = Below(view.size);
    return {view.handle, offset, 1 + Below(view.size - offset), &family.model[view.origin + offset]};
  }

  uint8_t* RandomBytes(size_t size) {
    std::vector<uint8_t>& bytes = sources_.emplace_back(size + kAlignment);
    uint8_t* aligned = bytes.data() + -reinterpret_cast<uintptr_t>(bytes.data()) % kAlignment;  // As Intel wants it.
    std::generate_n(aligned, size, [&] { return static_cast<uint8_t>(random_()); });
    return aligned;
  }

  void AddFamily() {
    constexpr cl_mem_flags kFlags[] = {0,
                                       CL_MEM_READ_WRITE,
                                       CL_MEM_COPY_HOST_PTR,
                                       CL_MEM_ALLOC_HOST_PTR,
                                       CL_MEM_USE_HOST_PTR,
                                       CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR};
    Family& family = families_.emplace_back(Family{{}, kFlags[Below(std::size(kFlags))], {}});

    const size_t size = Below(2) == 0 ? 2048 : 1 + Below(6000);
    uint8_t* contents = RandomBytes(size);
    family.model.assign(contents, contents + size);
    const bool at_creation = family.flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR);
    cl_mem buffer =
        family.views.emplace_back(View{app_.Buffer(size, family.flags, at_creation ? contents : nullptr), size}).handle;
    if (!at_creation)
      Enqueue({&family}, [&](auto queue, auto... events) {
        return clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, contents, events...);
      });
    for (size_t origin = 0; Uses("sub-buffers") && origin < size && Below(3) != 0;
         origin += kAlignment * (1 + Below(2))) {
      const size_t part = 1 + Below(std::min(size - origin, kAlignment));
      family.views.push_back({App::SubBuffer(buffer, origin, part), part, origin});
    }
  }

  template <class Command>
  void Enqueue(std::initializer_list<Family*> families, Command command) {
    std::vector<cl_event> after;
    for (const Family* family : families) {
      if (family->last) after.push_back(*family->last);
    }
    if (gate_) after.push_back(*gate_);
    if (!std::exchange(same_queue_, false)) queue_ = queues_[Below(queues_.size())];
    cl_command_queue queue = queue_;
    cl_event done = nullptr;
    Check(command(queue, static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(), &done));
    Check(clFlush(queue));
    if (std::getenv("TRACE")) {
      std::fprintf(stderr, "step %zu: command %x on queue %p%s", step_,
                   Ask<cl_command_type>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE), static_cast<void*>(queue),
                   gate_ ? ", held up" : "");
      for (const Family* family : families)
        std::fprintf(stderr, "; buffer %p, flags %lx", static_cast<const void*>(family), family->flags);
      std::fprintf(stderr, "%s\n", std::exchange(parts_, "").c_str());
    }
    const Owned owned(done);
    for (Family* family : families) {
      Check(clRetainEvent(done));
      family->last.reset();
      family->last.emplace(done);
    }
  }

  void Launch() {
    Family& out = AnyFamily();
    Family& in = AnyFamily();
    if (&in == &out || (out.flags & CL_MEM_READ_ONLY)) return;
    const View& to = AnyView(out);
    const View& from = AnyView(in);
    const int scalars[] = {static_cast<int>(from.size), static_cast<int>(Below(3))};
    Check(clSetKernelArg(blend_, 0, sizeof(cl_mem), to.handle.Address()));
    Check(clSetKernelArg(blend_, 1, sizeof(cl_mem), from.handle.Address()));
    for (cl_uint i = 0; i < 2; ++i) Check(clSetKernelArg(blend_, 2 + i, sizeof(int), &scalars[i]));
    for (size_t i = 0; i < to.size; ++i) {
      uint8_t& byte = out.model[to.origin + i];
      byte = static_cast<uint8_t>(byte * 3 + in.model[from.origin + i % from.size] + scalars[1]);
    }
    const size_t local = 1;
    Enqueue({&out, &in}, [&](auto queue, auto... events) {
      return clEnqueueNDRangeKernel(queue, blend_, 1, nullptr, &to.size, &local, events...);
    });
  }

  void Plant() {
    OpenGate();
    auto family = families_.begin() + static_cast<ptrdiff_t>(Below(families_.size()));
    const View& view = AnyView(*family);
    const auto distance = static_cast<int>(Below(200));
    const int at = Below(2) == 0 ? -1 - distance : static_cast<int>(view.size) + distance;
    Check(clSetKernelArg(poke_, 0, sizeof(cl_mem), view.handle.Address()));
    Check(clSetKernelArg(poke_, 1, sizeof at, &at));
    Enqueue({&*family}, [&](auto queue, auto... events) { return clEnqueueTask(queue, poke_, events...); });
    std::printf("planted %d %zu\n", at, view.size);
  }

  void Write() {
    Family& family = AnyFamily();
    const Part part = AnyPart(family);
    const uint8_t* bytes = RandomBytes(part.size);
    std::copy_n(bytes, part.size, part.model);
    const bool blocking = !gate_ && Below(2) == 0;
    Enqueue({&family}, [&](auto queue, auto... events) {
      return clEnqueueWriteBuffer(queue, part.handle, blocking, part.offset, part.size, bytes, events...);
    });
  }

  void Download(Family& family, const Part& part) {
    downloads_.push_back({step_, std::vector<uint8_t>(part.size), {part.model, part.model + part.size}});
    uint8_t* bytes = downloads_.back().bytes.data();
    Enqueue({&family}, [&](auto queue, auto... events) {
      return clEnqueueReadBuffer(queue, part.handle, CL_FALSE, part.offset, part.size, bytes, events...);
    });
  }

  void Read() {
    Family& family = AnyFamily();
    Download(family, AnyPart(family));
  }

  void Copy() {
    Family& in = AnyFamily();
    Family& out = AnyFamily();
    const Part from = AnyPart(in);
    const Part to = AnyPart(out);
    if (&in == &out) return;
    std::copy_n(from.model, std::min(from.size, to.size), to.model);
    Enqueue({&in, &out}, [&](auto queue, auto... events) {
      return clEnqueueCopyBuffer(queue, from.handle, to.handle, from.offset, to.offset, std::min(from.size, to.size),
                                 events...);
    });
  }

  void Fill() {
    if (!Uses("fills")) return;
    Family& family = AnyFamily();
    const Part part = AnyPart(family);
    const auto value = static_cast<uint8_t>(random_());
    std::fill_n(part.model, part.size, value);
    Enqueue({&family}, [&](auto queue, auto... events) {
      return clEnqueueFillBuffer(queue, part.handle, &value, 1, part.offset, part.size, events...);
    });
  }

  void Map() {
    if (!Uses("mappings")) return;
    OpenGate();
    constexpr cl_map_flags kFlags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                       CL_MAP_WRITE_INVALIDATE_REGION};
    const cl_map_flags flags = kFlags[Below(std::size(kFlags))];
    Family& family = AnyFamily();
    const Part part = AnyPart(family);
    const bool blocking = Below(2) == 0;
    uint8_t* mapped = nullptr;
    Enqueue({&family}, [&](auto queue, auto... events) {
      cl_int error = CL_SUCCESS;
      mapped = static_cast<uint8_t*>(
          clEnqueueMapBuffer(queue, part.handle, blocking, flags, part.offset, part.size, events..., &error));
      return error;
    });
    static const bool loses_writes = PlatformIs("NVIDIA");  // If the unmap is on another queue than the map.
    same_queue_ = loses_writes;
    if (!blocking) Check(clWaitForEvents(1, family.last->Address()));
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
      downloads_.push_back({step_, {mapped, mapped + part.size}, {part.model, part.model + part.size}});
    if (flags != CL_MAP_READ)
      std::memcpy(mapped, std::memcpy(part.model, RandomBytes(part.size), part.size), part.size);
    Enqueue({&family},
            [&](auto queue, auto... events) { return clEnqueueUnmapMemObject(queue, part.handle, mapped, events...); });
  }

  void Query() {
    Family& family = AnyFamily();
    cl_mem handle = AnyView(family).handle;
    std::printf("size %zu offset %zu flags %lx parent %d host %d command %x\n",
                Ask<size_t>(clGetMemObjectInfo, handle, CL_MEM_SIZE),
                Ask<size_t>(clGetMemObjectInfo, handle, CL_MEM_OFFSET),
                Ask<cl_mem_flags>(clGetMemObjectInfo, handle, CL_MEM_FLAGS),
                Ask<cl_mem>(clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT) == family.views[0].handle,
                Ask<void*>(clGetMemObjectInfo, handle, CL_MEM_HOST_PTR) != nullptr,
                family.last ? Ask<cl_command_type>(clGetEventInfo, *family.last, CL_EVENT_COMMAND_TYPE) : 0);
  }

  // With its commands still pending.
  void Replace() {
    OpenGate();  // Releasing memory while commands wait for a user event is undefined.

    families_.pop_front();
    AddFamily();
  }

  void Wait() {
    OpenGate();
    const Family& family = AnyFamily();
    Check(family.last && Below(2) == 0 ? clWaitForEvents(1, family.last->Address())
                                       : clFinish(queues_[Below(queues_.size())]));
  }

  void Gate() { gate_ || !Uses("gates") ? OpenGate() : void(gate_.emplace(app_.UserEvent())); }

  void OpenGate() {
    if (gate_) Check(clSetUserEventStatus(*gate_, CL_COMPLETE));
    gate_.reset();
  }

  void FinishAll() {
    OpenGate();
    for (const auto& queue : queues_) Check(clFinish(queue));
  }

  const App& app_;
  std::mt19937 random_;
  std::deque<std::vector<uint8_t>> sources_;
  std::deque<Downloaded> downloads_;
  size_t step_ = 0;
  cl_command_queue queue_ = nullptr;
  bool same_queue_ = false;
  std::string parts_;  // For the trace.
  Owned<cl_kernel> blend_;
  Owned<cl_kernel> poke_;
  std::vector<Owned<cl_command_queue>> queues_;
  std::deque<Family> families_;
  std::optional<Owned<cl_event>> gate_;
};

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  using namespace clsan::test;
  Require(argc >= 3);
  SkipUnless(!PlatformIs("rusticl"), "a way through these programs without corrupting its heap");
  const App app;
  const Owned program = app.Program(kSource);
  const int first = std::atoi(argv[1]);
  for (int seed = first; seed < first + std::atoi(argv[2]); ++seed) {
    std::printf("seed %d\n", seed);
    RandomProgram(app, program, static_cast<unsigned>(seed)).Run(/*plant=*/argc > 3);
  }
}
