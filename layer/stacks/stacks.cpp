#include "stacks/stacks.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <array>
#include <atomic>
#include <span>
#include <unordered_map>

#include <unwind.h>
#include "stacks/module_map.h"
#include "stacks/python_stack.h"
#include "stacks/stack_cache.h"
#include "support/clock.h"
#include "support/hash.h"
#include "support/immortal.h"
#include "support/local_library.h"
#include "support/mutexes.h"
#include "support/text.h"

// libunwind's names are macros that add the architecture.
#define CLSAN_SPELLED(name) #name
#define CLSAN_SYMBOL(name) CLSAN_SPELLED(name)

extern "C" [[gnu::weak]] void __tsan_init();  // NOLINT(readability-identifier-naming)

namespace clsan {
namespace {

constexpr size_t kRoomForHiddenFrames = 12;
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
  LocalLibrary library_{"libunwind.so.8"};
  // libunwind frees a thread's cache after ThreadSanitizer has dropped the thread, which crashes.
  decltype(&unw_backtrace) backtrace_ =
      __tsan_init ? UnwindWithLibgcc : library_.Find<decltype(unw_backtrace)>("unw_backtrace");
  decltype(&unw_flush_cache) flush_ = library_.Find<decltype(unw_flush_cache)>(CLSAN_SYMBOL(unw_flush_cache));
  unw_addr_space_t* address_space_ = library_.Find<unw_addr_space_t>(CLSAN_SYMBOL(unw_local_addr_space));
  std::atomic<uint64_t> unloads_seen_ = 0;
};

struct RawFrame {
  const Module* module;
  uintptr_t offset;  // Or, for a frame of Python code, its index.
  bool python = false;

  bool In(std::string_view library) const { return module && BaseName(module->path).starts_with(library); }
};

class Depot {
 public:
  StackId Intern(uint64_t address_hash, const char* call, std::span<void*> addresses,
                 std::span<const PythonFrame> python, size_t depth) {
    if (const auto known = by_addresses_.find(address_hash); known != by_addresses_.end()) return known->second;
    Entry entry{call, Locate(addresses)};
    if (!python.empty() && stacks_.size() < kMostStacks) PutInPython(entry.frames, python, depth);
    entry.frames.resize(std::min(entry.frames.size(), stacks_.size() < kMostStacks ? depth : 0));
    uint64_t hash = Mix(0, reinterpret_cast<uintptr_t>(call));
    for (const RawFrame& frame : entry.frames)
      hash = Mix(Mix(hash, reinterpret_cast<uintptr_t>(frame.module)), frame.offset);
    const auto [known, is_new] = by_frames_.try_emplace(hash, stacks_.size());
    if (is_new) stacks_.push_back(std::move(entry));
    if (by_addresses_.size() >= kMostStacks) by_addresses_.clear();
    return by_addresses_[address_hash] = known->second;
  }

  Stack Describe(StackId id) const {
    Stack stack{.call = stacks_[id].call};
    for (const RawFrame& raw : stacks_[id].frames) {
      if (raw.python) {
        stack.frames.push_back(python_frames_[raw.offset]);
        continue;
      }

      stack.frames.push_back(raw.module ? Frame{raw.module->path, raw.module->build_id, raw.offset}
                                        : Frame{.offset = raw.offset});
    }
    return stack;
  }

 private:
  struct Entry {
    const char* call = "";
    std::vector<RawFrame> frames;
  };

  std::vector<RawFrame> Locate(std::span<void*> addresses) {
    modules_.Refresh();
    const Module* own = modules_.Find(reinterpret_cast<uintptr_t>(&CaptureStack));
    std::vector<RawFrame> frames;
    for (void* return_address : addresses) {
      const uintptr_t address = reinterpret_cast<uintptr_t>(return_address) - 1;
      const Module* module = modules_.Find(address);
      const RawFrame frame{module, address - (module ? module->bias : 0)};
      if (module != own && !frame.In("libOpenCL")) frames.push_back(frame);
    }
    // Below main or a thread's function lie only _start and the C library.
    const auto ends_in_libc = [&](size_t back) {
      return frames.size() > back && frames[frames.size() - back].In("libc.so");
    };
    if (ends_in_libc(2)) frames.pop_back();
    while (ends_in_libc(1)) frames.pop_back();
    return frames;
  }

  // In place of the interpreter's own frames, which say nothing to its users.
  void PutInPython(std::vector<RawFrame>& frames, std::span<const PythonFrame> python, size_t depth) {
    const Module* interpreter = modules_.Find(reinterpret_cast<uintptr_t>(PythonInterpreter()));
    frames.erase(
        std::find_if(frames.begin(), frames.end(), [&](const RawFrame& frame) { return frame.module == interpreter; }),
        frames.end());
    frames.resize(std::min(frames.size(), depth - std::min(python.size(), (depth + 1) / 2)));
    for (const PythonFrame& raw : python) {
      Frame frame = DescribePythonFrame(raw);
      const auto [known, is_new] =
          python_indices_.try_emplace(Cat(frame.file, ":", frame.line, ":", frame.function), python_frames_.size());
      if (is_new) python_frames_.push_back(std::move(frame));
      frames.push_back({nullptr, known->second, /*python=*/true});
    }
  }

  ModuleMap modules_;
  std::vector<Frame> python_frames_;
  std::unordered_map<std::string, size_t> python_indices_;
  std::deque<Entry> stacks_{1};
  std::unordered_map<uint64_t, StackId> by_addresses_;
  std::unordered_map<uint64_t, StackId> by_frames_;
};

// Asking takes the dynamic linker's lock. So for a moment after an unload, a stack is still known by its very
// addresses.
uint64_t RecentUnloadCount() {
  static constinit std::atomic<uint64_t> asked_ms = 0;
  static constinit std::atomic<uint64_t> count = 0;
  if (const uint64_t now = CoarseMs(); now != asked_ms.load(std::memory_order_relaxed)) {
    asked_ms = now;
    count = UnloadCount();
  }
  return count.load(std::memory_order_relaxed);
}

struct RecentStack {
  uint64_t hash;
  StackId id;
};

// Spares a loop the depot's mutex.
constinit thread_local std::array<RecentStack, 32> recent_stacks{};

}  // namespace

bool CanUnwind() { return Immortal<Unwinder>().Available(); }

[[gnu::noinline]] StackId CaptureStack(const char* call, size_t depth) {
  std::array<PythonFrame, kDeepestPythonStack> python_room;
  std::span<PythonFrame> python(python_room.data(), std::min(depth, python_room.size()));
  python = python.first(WalkPythonStack(python));
  uint64_t hash = reinterpret_cast<uintptr_t>(call);
  for (const PythonFrame& frame : python) hash = Mix(hash, frame.identity);
  const StackCache cache(__builtin_frame_address(0), call, hash + RecentUnloadCount());
  if (const StackId known = cache.Find(); known != kNoStack) return known;

  std::array<void*, kDeepestStack + kRoomForHiddenFrames> room;
  std::span<void*> addresses(room.data(), depth == 0 ? 0 : std::min(depth, kDeepestStack) + kRoomForHiddenFrames);
  const uint64_t unloads = UnloadCount();
  if (depth != 0) addresses = addresses.first(Immortal<Unwinder>().Unwind(addresses, unloads));
  hash = Mix(hash, unloads);
  for (void* address : addresses) hash = Mix(hash, reinterpret_cast<uintptr_t>(address));

  RecentStack& recent = recent_stacks[hash % recent_stacks.size()];
  if (recent.hash != hash) {
    const std::lock_guard lock(Mutex(MutexRank::kStacks));
    recent = {hash, Immortal<Depot>().Intern(hash, call, addresses, python, depth)};
  }
  // Those up to here are this function's own.
  const auto caller = std::find(addresses.begin(), addresses.end(), __builtin_return_address(0));
  cache.Learn(recent.id, static_cast<size_t>(addresses.end() - caller));
  return recent.id;
}

Stack DescribeStack(StackId id) {
  const std::lock_guard lock(Mutex(MutexRank::kStacks));
  return Immortal<Depot>().Describe(id);
}

}  // namespace clsan
