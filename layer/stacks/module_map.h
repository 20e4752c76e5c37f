#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>

namespace clsan {

struct Module {
  std::string path;
  std::string build_id;
  uintptr_t bias = 0;

  bool operator==(const Module&) const = default;
};

// Rises whenever a library is unloaded, after which an address may mean something else.
uint64_t UnloadCount();

// Which library holds which address. A Module outlives its library, so old stacks stay right. Not thread-safe.
class ModuleMap {
 public:
  void Refresh();

  // Null for generated code.
  const Module* Find(uintptr_t address) const;

 private:
  struct Segment {
    uintptr_t end;
    const Module* module;
  };

  std::deque<Module> modules_;
  std::map<uintptr_t, Segment> segments_;
  uint64_t changes_seen_ = 0;
};

}  // namespace clsan
