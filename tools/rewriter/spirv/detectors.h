#pragma once

#include <memory>

#include "spirv/regions.h"

namespace clsan::rewriter::spirv {

// What one of `detect` adds to a kernel.
class Detector {
 public:
  virtual ~Detector() = default;

  virtual void Begin(Builder& build) = 0;
  // Round an instruction, once its checks have allowed it.
  virtual void Before(Builder& build, const Instruction& one) = 0;
  virtual void After(Builder& build, const Instruction& one) = 0;
};

// What the detectors share with the checks.
struct Workshop {
  int ChecksAt(const Site& site) const;
  // How far the access starts after its pointer.
  Id Further(Builder& build, const Site& site) const;
  Id SizeOf(Builder& build, const Site& site) const;
  Id Number(uint64_t value) const { return survey.body.module.Number(value); }
  // For a function that takes the context first.
  Id Call(Builder& build, const std::string& name, std::vector<Id> arguments = {}) const;

  Survey& survey;
  const Library& library;
  Regions& regions;
  const SpirvCopy& copy;
};

// These must come before any block is split.
std::unique_ptr<Detector> MakeRaceDetector(const Workshop& workshop);
std::unique_ptr<Detector> MakeNanDetector(const Workshop& workshop);

}  // namespace clsan::rewriter::spirv
