#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checks/kernels/protocol.h"
#include "core/build.h"
#include "core/ledger/records.h"

namespace clsan::kernels {

// The checked copy of a program for one device. The program never sees it: all queries go to the original.
struct InstrumentedProgram {
  // Its program-scope variables are not the original's, so a program that has any keeps to one of the two.
  enum class Choice { kOpen, kInstrumented, kOriginal };

  InstrumentedProgram() = default;
  InstrumentedProgram(const InstrumentedProgram&) = delete;
  InstrumentedProgram& operator=(const InstrumentedProgram&) = delete;
  ~InstrumentedProgram();

  bool HasState() const;
  bool UsesSubGroups() const;
  // Returns false if it has state, and the other has been chosen.
  bool Choose(Choice wanted);

  std::string refusal;  // Why there is no program.
  const char* remedy = "";
  std::vector<std::shared_ptr<const Rewritten>> units;
  std::optional<OwnedProgram> program;
  Ref<Context> context;
  std::shared_ptr<OwnedBuffer> unread_fault_buffer;  // For launches in command buffers.
  std::string binary_key;                            // If the original was made from a binary.
  std::atomic<Choice> choice = Choice::kOpen;
};

// By the devices that the context lists.
struct InstrumentedPrograms : std::map<cl_device_id, std::shared_ptr<InstrumentedProgram>> {
  // Null if there is none.
  std::shared_ptr<InstrumentedProgram> For(cl_device_id device) const;
};

// Of a program. It is replaced as a whole, by a build.
struct ProgramCopies : std::shared_ptr<const InstrumentedPrograms> {};

inline std::shared_ptr<const InstrumentedPrograms>& CopiesOf(const Object& program) {
  return program.attached.Get<ProgramCopies>();
}

// Of a context.
struct ProgramCount : std::atomic<size_t> {};

// These two come before the driver's own call, whose callback may already launch kernels. Not under the Lock.
std::shared_ptr<const InstrumentedPrograms> BuildInstrumented(const Program& program, const Build& build);
std::shared_ptr<const InstrumentedPrograms> LinkInstrumented(Context& context, const Build& build);

// Programs keep binaries and load them again, in this run or a later one. So the rewritten source is kept under a hash
// of each binary that the program is given.
void RememberBinaries(const Program& program, const unsigned char* const* binaries);
std::shared_ptr<const InstrumentedPrograms> NoteBinaries(const Binaries& binaries);

}  // namespace clsan::kernels
