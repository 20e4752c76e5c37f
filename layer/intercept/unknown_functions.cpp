#include "intercept/unknown_functions.h"

#include <array>
#include <atomic>
#include <map>

#include "core/lock.h"
#include "processor/processor.h"
#include "recorder/recorder.h"
#include "recorder/unchecked.h"
#include "support/text.h"

namespace clsan {
namespace {

// The stubs know these sizes, and the members' places.
constexpr size_t kStubs = 128;
constexpr size_t kStubBytes = 32;

struct Watched {
  void* address;
  std::atomic<uint64_t> calls;
  std::atomic<uint8_t>* unseen;
  uint8_t effects;
  const std::string* name;
};
static_assert(sizeof(Watched) == 40);

void List(std::string_view name, uint64_t calls, uint8_t effects) {
  recorder::Note(Unchecked{
      Cat("calls to ", name),
      Cat("clsan does not know this extension function, and passes it through",
          effects & kUnseenCalls ? "; checks of host memory and of sub-buffers stand down once it is called" : "",
          effects & kUnseenArguments ? ", as do kernel checks" : ""),
      calls});
}

}  // namespace

extern "C" {
[[gnu::used]] constinit std::array<Watched, kStubs> clsan_watched{};
extern char clsan_stubs[];
}

asm(".hidden clsan_stubs\n" CLSAN_ASSEMBLY_FUNCTION("clsan_stubs", CLSAN_COUNTING_STUBS));

void* WatchUnknownFunction(std::string_view name, void* address) {
  const uint8_t effects =
      (name.starts_with("clGet") ? 0 : kUnseenCalls) | (name.starts_with("clSetKernelArg") ? kUnseenArguments : 0);
  if (effects != 0) ExpectBlindness();
  const Lock lock;
  for (size_t i = 0; i < kStubs; ++i) {
    Watched& watched = clsan_watched[i];
    if (!watched.address) {
      watched.address = address;
      watched.unseen = &unseen;
      watched.effects = effects;
      watched.name = new std::string(name);
    }
    if (watched.address == address && *watched.name == name) return clsan_stubs + i * kStubBytes;
  }
  unseen |= effects;
  List(name, 1, effects);
  return address;
}

void NoteUnknownFunctions() {
  std::map<std::pair<std::string_view, uint8_t>, uint64_t> calls;  // Several drivers may have one function.
  for (const Watched& watched : clsan_watched) {
    if (watched.calls != 0) calls[{*watched.name, watched.effects}] += watched.calls;
  }
  for (const auto& [function, count] : calls) List(function.first, count, function.second);
}

}  // namespace clsan
