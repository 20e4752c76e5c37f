#pragma once

#include <string>
#include <vector>

#include "report/recording.h"

// Where findings go: into the recording at once, and to standard error unless the launcher is there to print them.
namespace clsan::journal {

// Marks this process as one that used OpenCL.
void Open();

// Safe under the Lock. A repeat only raises the count of the first.
void Raise(Finding finding);

void NoteDevice(const std::string& name);

// Ends the report with the findings that only the exit can show. Returns whether this process should fail for an error.
bool Close(std::vector<Finding> last_findings, const Totals& totals);

// In a forked child: starts afresh, and writes nothing until there is something to say.
void ForgetParent();

}  // namespace clsan::journal
