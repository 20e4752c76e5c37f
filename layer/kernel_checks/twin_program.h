#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "kernel_checks/protocol.h"
#include "objects/records.h"

namespace clsan {

// The checked copy of a program for one device. The program never sees it: all queries go to the original.
struct Twin {
  // Its program-scope variables are not the original's, so a program that has any keeps to one of the two.
  enum class Choice { kOpen, kTwin, kOriginal };

  Twin() = default;
  Twin(const Twin&) = delete;
  Twin& operator=(const Twin&) = delete;
  ~Twin();

  bool HasState() const;
  bool UsesSubGroups() const;
  // Returns false if it has state, and the other has been chosen.
  bool Choose(Choice wanted);

  std::string refusal;  // Why there is no program.
  const char* remedy = "";
  std::vector<Ref<const Rewritten>> units;
  std::optional<OwnedProgram> program;
  Ref<Context> context;
  Ref<OwnedBuffer> unread_logbook;  // For launches in command buffers.
  std::string binary_key;           // If the original was made from a binary.
  std::atomic<Choice> choice = Choice::kOpen;
};

// By the devices that the context lists.
struct ProgramTwins : std::map<cl_device_id, Ref<Twin>> {
  // Null if there is none.
  Ref<Twin> For(cl_device_id device) const;
};

namespace kernel_checks {

struct Build {
  std::span<const cl_device_id> devices;  // Empty for all.
  const char* options;
  bool is_unit = false;  // clCompileProgram
  std::map<std::string, std::string> headers{};
};

// These two come before the driver's own call, whose callback may already launch kernels. Not under the Lock.
Ref<const ProgramTwins> BuildTwins(const Program& program, const Build& build);
Ref<const ProgramTwins> LinkTwins(Context& context, const Build& build, std::span<const Program* const> inputs);

// Programs keep binaries and load them again, in this run or a later one. So the rewritten source is kept under a hash
// of each binary that the program is given.
void RememberBinaries(const Program& program, const unsigned char* const* binaries);
Ref<const ProgramTwins> NoteBinaries(std::span<const cl_device_id> devices, const size_t* sizes,
                                     const unsigned char* const* binaries);

}  // namespace kernel_checks

}  // namespace clsan
