#include "core/ledger/reachability.h"

#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <set>
#include <unordered_set>

#include "stacks/stacks.h"
#include "support/extent.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kWord = sizeof(uintptr_t);
// Blocks of the C library's heap: their alignment, and the bits of the size that stands in front of each.
constexpr uintptr_t kBlockAlignment = 16;
constexpr uintptr_t kPreviousIsInUse = 1;
constexpr uintptr_t kIsMapped = 2;

constexpr size_t kMostOfABlock = 64 << 10;  // The rest of a larger one is taken for data.
constexpr size_t kMostOfAVariableOnTheStack = 4 << 10;
constexpr size_t kMostBlocks = 1 << 20;

// As many as can be read.
std::vector<uintptr_t> ReadWords(uintptr_t address, size_t bytes) {
  std::vector<uintptr_t> words(bytes / kWord);
  const iovec to{words.data(), words.size() * kWord};
  const iovec from{reinterpret_cast<void*>(address), to.iov_len};
  words.resize(static_cast<size_t>(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0)) / kWord);
  return words;
}

// Zero unless a block that is in use starts there.
size_t SizeOfBlock(uintptr_t address) {
  const std::vector<uintptr_t> header = ReadWords(address - kWord, kWord);
  const uintptr_t size = header.empty() ? 0 : header[0] / kBlockAlignment * kBlockAlignment;
  if (size < 2 * kBlockAlignment || (header[0] & kWord)) return 0;
  if (header[0] & kIsMapped) return (address + size - kBlockAlignment) % 4096 == 0 ? size - kBlockAlignment : 0;
  const std::vector<uintptr_t> next = ReadWords(address + size - kWord, kWord);
  return !next.empty() && (next[0] & kPreviousIsInUse) ? size - kWord : 0;
}

bool CanWalkTheHeap() {
  constexpr size_t kExactFit = 104;
  const std::vector<char> probe(kExactFit);
  return SizeOfBlock(reinterpret_cast<uintptr_t>(probe.data())) - kExactFit <= kBlockAlignment;
}

// Adds the modules whose variables may keep it. False if it may be kept where a search cannot look.
bool AddMakers(const Object& object, const Stack& here, std::set<std::string>& modules) {
  const std::vector<Frame> frames = DescribeStack(object.created).frames;
  const auto is_managed = [](const Frame& frame) { return frame.module.empty() || frame.module == kPythonModule; };
  const auto is_outermost = [&](const Frame& frame) {
    return frame.module == here.frames.back().module && frame.offset == here.frames.back().offset;
  };
  if (frames.empty() || here.frames.empty() || !is_outermost(frames.back()) ||
      std::any_of(frames.begin(), frames.end(), is_managed))
    return false;
  // The C library's variables lead to blocks that have been freed.
  for (const Frame& frame : frames) {
    if (!BaseName(frame.module).starts_with("libc.so")) modules.emplace(BaseName(frame.module));
  }
  return true;
}

std::vector<Extent> FindStaticVariables(const std::set<std::string>& modules) {
  std::pair<const std::set<std::string>&, std::vector<Extent>> search{modules, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        const bool is_program = *module->dlpi_name == '\0';
        if (!is_program && !wanted.contains(std::string(BaseName(module->dlpi_name)))) return 0;
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const uintptr_t start = segment.p_type == PT_TLS ? reinterpret_cast<uintptr_t>(module->dlpi_tls_data)
                                  : segment.p_type == PT_LOAD && (segment.p_flags & PF_W)
                                      ? module->dlpi_addr + segment.p_vaddr
                                      : 0;
          if (start != 0) found.push_back({start / kWord * kWord, start + segment.p_memsz});
        }
        return 0;
      },
      &search);
  return search.second;
}

}  // namespace

std::vector<Ref<Object>> FindLostHandles(std::vector<Ref<Object>> objects) {
  if (objects.empty() || !CanWalkTheHeap()) return {};
  const Stack here = DescribeStack(CaptureStack("clsan_end_span"));
  std::set<std::string> modules;
  std::erase_if(objects, [&](const Ref<Object>& object) { return !AddMakers(*object, here, modules); });

  std::unordered_set<uintptr_t> unseen;
  std::unordered_set<uintptr_t>
      dispatch_tables;  // Each of a driver's objects starts with one, and leads to all others.
  for (const Ref<Object>& object : objects) {
    unseen.insert(reinterpret_cast<uintptr_t>(object->handle));
    for (const uintptr_t first : ReadWords(reinterpret_cast<uintptr_t>(object->handle), kWord))
      dispatch_tables.insert(first);
  }
  const auto stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  std::unordered_set<uintptr_t> followed;
  for (std::vector<Extent> pending = FindStaticVariables(modules); !pending.empty() && !unseen.empty();) {
    if (followed.size() > kMostBlocks) return {};
    const std::vector<uintptr_t> words = ReadWords(pending.back().begin, pending.back().Size());
    pending.pop_back();
    if (!words.empty() && dispatch_tables.contains(words[0])) continue;
    for (const uintptr_t word : words) {
      const uintptr_t block = word / kBlockAlignment * kBlockAlignment;
      if (unseen.erase(word) > 0 || word < 1 << 16 || word >> 47 != 0 || word % kWord != 0 ||
          !followed.insert(block).second)
        continue;
      const bool is_on_stack = word - stack_top < 8 << 20;
      const size_t size = is_on_stack ? kMostOfAVariableOnTheStack : std::min(SizeOfBlock(block), kMostOfABlock);
      if (size != 0) pending.push_back({block, block + size});
    }
  }
  std::erase_if(objects, [&](const Ref<Object>& object) {
    return !unseen.contains(reinterpret_cast<uintptr_t>(object->handle));
  });
  return objects;
}

}  // namespace clsan
