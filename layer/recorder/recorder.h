#pragma once

#include <string>
#include <vector>

#include "report/recording.h"

// Where findings go: into the recording at once, and to standard error unless the launcher is there to print them.
// All but Close, Preview, NamedStack and LeaveSpan are safe under the Lock.
namespace clsan::recorder {

// Marks this process as one that used OpenCL.
void Open();

// A repeat only raises the count of the first.
void Raise(Finding finding);

// Records a finding that holds only if the process never gets to take it back, as when it is killed in a wait.
void Suspect(Finding finding, bool still_holds);

// Any other record, with the stack that it names.
void Note(Record record);

// Prints findings without recording them. Returns the sum of the counts of those that are not suppressed.
uint64_t Preview(const std::vector<Finding>& findings);

// With the names of its frames.
Stack NamedStack(StackId id);

// How often an error of this kind has been raised and not suppressed.
uint64_t CountRaised(Kind kind);

struct SpanVerdict {
  uint64_t errors = 0;
  std::string report{};
};

// In between, a finding that has no label gets this one. Neither marks the process as one that used OpenCL.
void EnterSpan(const std::string& label, bool is_test);
SpanVerdict LeaveSpan();

// Ends the report with the findings that only the exit can show. Returns whether this process should fail for an error.
bool Close(std::vector<Finding> last_findings, const Totals& totals);

// These are for a signal handler, and may be called under the Lock. The first allocates only by operator new. It writes
// the record, and returns the report with no names in its stacks, or nothing if the launcher will print it. The second
// prints it with names. `findings` are those that had yet to be raised.
std::string RecordDeath(const DeathRecord& death, const std::vector<Finding>& findings, const Totals& totals);
void PrintDeath(const DeathRecord& death, const std::vector<Finding>& findings);
bool IsOpenInThisProcess();

// In a forked child: starts afresh, and writes nothing until there is something to say.
void ForgetParent();

}  // namespace clsan::recorder
