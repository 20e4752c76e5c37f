#pragma once

#include <atomic>

namespace clsan::test {

// What libfailing_layer.so exports as "faults".
struct Faults {
  std::atomic<long> calls_until_failure = 0;  // The call that takes it to zero fails.
  std::atomic<const char*> failed = nullptr;
  std::atomic<long> references = 0;  // Taken and not given back.
};

}  // namespace clsan::test
