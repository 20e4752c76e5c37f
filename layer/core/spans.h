#pragma once

#include <string>
#include <vector>

#include "core/ledger/object.h"
#include "recorder/recorder.h"

// Labelled stretches of the run, such as tests. They nest, and each covers all threads. A finding or an object belongs
// to the innermost one. They may begin and end before the first OpenCL call.
namespace clsan::spans {

// What is a leak if the span has made it, and still owns it at its end.
enum class Releases { kNothing, kMemory, kAll };

void Begin(std::string label, bool is_test, Releases releases);

// Of the innermost one.
recorder::SpanVerdict End();

// How many memory objects, allocations and mappings it has made that the program still owns.
uint64_t CountMemoryLeft();

// What the process owns, and the end of no span has reported.
std::vector<Ref<Object>> UnreportedObjects(Lock& lock);

}  // namespace clsan::spans
