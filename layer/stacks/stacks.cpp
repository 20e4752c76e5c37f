#include "stacks/stacks.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>

#include <unwind.h>
#include "processor/processor.h"
#include "stacks/module_map.h"
#include "stacks/python_stack.h"
#include "stacks/stack_cache.h"
#include "support/clock.h"
#include "support/dependency.h"
#include "support/hash.h"
#include "support/immortal.h"
#include "support/mutexes.h"
#include "support/text.h"

// libunwind's names are macros that add the architecture.
#define CLSAN_SPELLED(name) #name
#define CLSAN_SYMBOL(name) CLSAN_SPELLED(name)

extern "C" [[gnu::weak]] void __tsan_init();  // NOLINT(readability-identifier-naming)

namespace clsan {
namespace {

constexpr size_t kRoomForHiddenFrames = 16;
constexpr size_t kDeepestPythonStack = 64;
// Deep recursion can make every stack a new one. Past this many, new ones keep only the name of the call.
constexpr size_t kMostStacks = 1 << 19;

// Twenty times slower than libunwind's.
int UnwindWithLibgcc(void** addresses, int room) {
  std::span<void*> left(addresses, static_cast<size_t>(room));
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& rest = *static_cast<std::span<void*>*>(data);
        if (rest.empty() || _Unwind_GetIP(frame) == 0) return _URC_END_OF_STACK;
        rest[0] = reinterpret_cast<void*>(_Unwind_GetIP(frame));
        rest = rest.subspan(1);
        return _URC_NO_REASON;
      },
      &left);
  return room - static_cast<int>(left.size());
}

class Unwinder {
 public:
  bool Available() const { return backtrace_ != nullptr; }

  size_t Unwind(std::span<void*> addresses, uint64_t unloads) {
    if (!backtrace_) return 0;
    if (flush_ && unloads_seen_.load(std::memory_order_relaxed) != unloads) {
      unloads_seen_ = unloads;
      flush_(*address_space_, 0, 0);
    }
    return static_cast<size_t>(std::max(0, backtrace_(addresses.data(), static_cast<int>(addresses.size()))));
  }

 private:
  Dependency library_{"libunwind.so.8"};
  // libunwind frees a thread's cache after ThreadSanitizer has dropped the thread, which crashes. Version 1.6 gives
  // wrong frames where return addresses are signed.
  decltype(&unw_backtrace) backtrace_ = processor::kSignsReturnAddresses || __tsan_init
                                            ? UnwindWithLibgcc
                                            : library_.Find<decltype(unw_backtrace)>("unw_backtrace");
  decltype(&unw_flush_cache) flush_ = library_.Find<decltype(unw_flush_cache)>(CLSAN_SYMBOL(unw_flush_cache));
  unw_addr_space_t* address_space_ = library_.Find<unw_addr_space_t>(CLSAN_SYMBOL(unw_local_addr_space));
  std::atomic<uint64_t> unloads_seen_ = 0;
};

class Depot {
 public:
  StackId Intern(uint64_t address_hash, const char* call, std::span<void*> addresses,
                 std::span<const PythonFrame> python, size_t depth) {
    if (const auto known = by_addresses_.find(address_hash); known != by_addresses_.end()) return known->second;
    PackedStack stack{call, Locate(addresses)};
    if (!python.empty() && stacks_.size() < kMostStacks) PutInPython(stack.frames, python, depth);
    stack.frames.resize(std::min(stack.frames.size(), stacks_.size() < kMostStacks ? depth : 0));
    uint64_t hash = Mix(0, reinterpret_cast<uintptr_t>(call));
    for (const uint32_t frame : stack.frames) hash = Mix(hash, frame);
    const auto [known, is_new] = by_frames_.try_emplace(hash, stacks_.size());
    if (is_new) stacks_.push_back(std::move(stack));
    if (by_addresses_.size() >= kMostStacks) by_addresses_.clear();
    return by_addresses_[address_hash] = known->second;
  }

  StackId TwinOf(StackId id) {
    const auto [twin, is_new] = twins_.try_emplace(id, stacks_.size());
    if (is_new) stacks_.push_back(stacks_[id]);
    return twin->second;
  }

  const PackedStack& Packed(StackId id) const { return stacks_[id]; }

  Frame Describe(uint32_t number) const {
    const RawFrame& raw = frames_[number];
    if (raw.python) return *raw.python;
    return raw.module ? Frame{raw.module->path, raw.module->build_id, raw.offset} : Frame{.offset = raw.offset};
  }

 private:
  struct RawFrame {
    bool In(std::string_view library) const { return module && BaseName(module->path).starts_with(library); }

    const Module* module = nullptr;
    uintptr_t offset = 0;
    bool hidden = false;
    std::unique_ptr<Frame> python{};
  };

  std::vector<uint32_t> Locate(std::span<void*> addresses) {
    modules_.Refresh();
    const Module* own = modules_.Find(reinterpret_cast<uintptr_t>(&CaptureStack));
    std::vector<uint32_t> frames;
    frames.reserve(addresses.size());
    for (void* return_address : addresses) {
      const uintptr_t address = reinterpret_cast<uintptr_t>(return_address) - 1;
      const Module* module = modules_.Find(address);
      const auto [known, is_new] =
          native_frames_.try_emplace(Mix(Mix(0, reinterpret_cast<uintptr_t>(module)), address), frames_.size());
      if (is_new) {
        RawFrame& frame = frames_.emplace_back(RawFrame{module, address - (module ? module->bias : 0)});
        frame.hidden = module == own || frame.In("libOpenCL");
      }
      if (!frames_[known->second].hidden) frames.push_back(known->second);
    }
    // Below main or a thread's function lie only _start and the C library.
    const auto ends_in_libc = [&](size_t back) {
      return frames.size() > back && frames_[frames[frames.size() - back]].In("libc.so");
    };
    if (ends_in_libc(2)) frames.pop_back();
    while (ends_in_libc(1)) frames.pop_back();
    return frames;
  }

  // In place of the interpreter's own frames, which say nothing to its users.
  void PutInPython(std::vector<uint32_t>& frames, std::span<const PythonFrame> python, size_t depth) {
    const Module* interpreter = modules_.Find(reinterpret_cast<uintptr_t>(PythonInterpreter()));
    frames.erase(std::find_if(frames.begin(), frames.end(),
                              [&](uint32_t frame) { return frames_[frame].module == interpreter; }),
                 frames.end());
    frames.resize(std::min(frames.size(), depth - std::min(python.size(), (depth + 1) / 2)));
    for (const PythonFrame& raw : python) {
      Frame frame = DescribePythonFrame(raw);
      // Only pytest lies beyond it, and the plugin's own lines must not get into fingerprints.
      if (BaseName(frame.file) == "pytest_clsan.py") break;
      const auto [known, is_new] =
          python_frames_.try_emplace(Cat(frame.file, ":", frame.line, ":", frame.function), frames_.size());
      if (is_new) frames_.push_back({.python = std::make_unique<Frame>(std::move(frame))});
      frames.push_back(known->second);
    }
  }

  ModuleMap modules_;
  std::vector<RawFrame> frames_;
  std::unordered_map<uint64_t, uint32_t> native_frames_;
  std::unordered_map<std::string, uint32_t> python_frames_;
  std::deque<PackedStack> stacks_{1};
  std::unordered_map<uint64_t, StackId> by_addresses_;
  std::unordered_map<uint64_t, StackId> by_frames_;
  std::unordered_map<StackId, StackId> twins_;
};

constinit std::atomic<uint64_t> unloads_asked_ms = 0;

// Asking takes the dynamic linker's lock, which a fork could leave locked in the child. So it is done once for each
// tick of the clock, and after each dlclose that clsan sees.
uint64_t RecentUnloadCount(uint64_t now_ms) {
  static constinit std::atomic<uint64_t> count = 0;
  if (now_ms != unloads_asked_ms.load(std::memory_order_relaxed)) {
    unloads_asked_ms = now_ms;
    count = UnloadCount();
  }
  return count.load(std::memory_order_relaxed);
}

constinit size_t stack_depth = 0;
constinit bool has_python = false;

struct RecentStack {
  uint64_t hash;
  StackId id;
};

// Spares a loop the depot's mutex.
constinit thread_local std::array<RecentStack, 32> recent_stacks{};

// `caller` is the first return address that the cache looks at.
[[gnu::noinline]] StackId UnwindAndIntern(const char* call, std::span<const PythonFrame> python, uint64_t hash,
                                          const StackCache& cache, void* caller) {
  std::array<void*, kDeepestStack + kRoomForHiddenFrames> room;
  std::span<void*> addresses(room.data(),
                             stack_depth == 0 ? 0 : std::min(stack_depth, kDeepestStack) + kRoomForHiddenFrames);
  const uint64_t unloads = UnloadCount();
  if (stack_depth != 0) addresses = addresses.first(Immortal<Unwinder>().Unwind(addresses, unloads));
  hash = Mix(hash, unloads);
  for (void* address : addresses) hash = Mix(hash, reinterpret_cast<uintptr_t>(address));

  RecentStack& recent = recent_stacks[hash % recent_stacks.size()];
  if (recent.hash != hash) {
    const std::lock_guard lock(Mutex(MutexRank::kStacks));
    recent = {hash, Immortal<Depot>().Intern(hash, call, addresses, python, stack_depth)};
  }
  cache.Learn(recent.id, static_cast<size_t>(addresses.end() - std::find(addresses.begin(), addresses.end(), caller)));
  return recent.id;
}

[[gnu::always_inline]] inline StackId Capture(const char* call, std::span<const PythonFrame> python, uint64_t now_ms,
                                              void* frame, void* caller) {
  uint64_t hash = reinterpret_cast<uintptr_t>(call);
  for (const PythonFrame& one : python) hash = Mix(hash, one.identity);
  const StackCache cache(frame, call, hash + RecentUnloadCount(now_ms));
  const StackId known = cache.Find();
  return known != kNoStack ? known : UnwindAndIntern(call, python, hash, cache, caller);
}

[[gnu::noinline]] StackId CaptureWithPython(const char* call, uint64_t now_ms, void* frame, void* caller) {
  std::array<PythonFrame, kDeepestPythonStack> room;
  const std::span<PythonFrame> python(room.data(), std::min(stack_depth, room.size()));
  return Capture(call, python.first(WalkPythonStack(python)), now_ms, frame, caller);
}

}  // namespace

void SetUpStacks(size_t depth) {
  stack_depth = depth;
  has_python = PythonInterpreter() != nullptr;
}

void NoteLibraryClosed() { unloads_asked_ms = 0; }

bool CanUnwind() { return Immortal<Unwinder>().Available(); }

[[gnu::noinline]] StackId CaptureStack(const char* call, uint64_t now_ms) {
  void* const frame = __builtin_frame_address(0);
  void* const caller = __builtin_return_address(0);
  const StackId id =
      has_python ? CaptureWithPython(call, now_ms, frame, caller) : Capture(call, {}, now_ms, frame, caller);
  asm volatile("" ::: "memory");  // No tail call: the cache counts from this frame.
  return id;
}

StackId CaptureInterruptedStack(const char* call, uintptr_t instruction) {
  std::vector<void*> all(stack_depth + 2 * kRoomForHiddenFrames);
  all.resize(Immortal<Unwinder>().Unwind(all, UnloadCount()));
  const auto interrupted = std::find(all.begin(), all.end(), reinterpret_cast<void*>(instruction));
  all.erase(all.begin(), interrupted == all.end() ? interrupted : interrupted + 1);
  all.insert(all.begin(), reinterpret_cast<void*>(instruction + 1));  // As a return address would point past it.
  std::vector<PythonFrame> python(has_python ? std::min(stack_depth, kDeepestPythonStack) : 0);
  if (has_python) python.resize(WalkPythonStack(python));
  uint64_t hash = Mix(reinterpret_cast<uintptr_t>(call), UnloadCount());
  for (const PythonFrame& one : python) hash = Mix(hash, one.identity);
  for (void* address : all) hash = Mix(hash, reinterpret_cast<uintptr_t>(address));
  const std::lock_guard lock(Mutex(MutexRank::kStacks));
  return Immortal<Depot>().Intern(hash, call, all, python, stack_depth);
}

StackId TwinOf(StackId id) {
  const std::lock_guard lock(Mutex(MutexRank::kStacks));
  return Immortal<Depot>().TwinOf(id);
}

Stack DescribeStack(StackId id) {
  const PackedStack packed = PackStack(id);
  Stack stack{.call = packed.call};
  for (const uint32_t frame : packed.frames) stack.frames.push_back(DescribeFrame(frame));
  return stack;
}

PackedStack PackStack(StackId id) {
  const std::lock_guard lock(Mutex(MutexRank::kStacks));
  return Immortal<Depot>().Packed(id);
}

Frame DescribeFrame(uint32_t number) {
  const std::lock_guard lock(Mutex(MutexRank::kStacks));
  return Immortal<Depot>().Describe(number);
}

}  // namespace clsan
