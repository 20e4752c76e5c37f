#pragma once

#include "spirv/accesses.h"
#include "spirv/origins.h"
#include "spirv/places.h"

namespace clsan::rewriter::spirv {

// An access that may need a check.
struct Site : Access {
  uint32_t number = 0;
  Origin origin{};
};

// What one kernel does. It adds the kernel's description, sites and variables to the result.
class Survey {
 public:
  struct Variable {
    uint64_t id;  // As in its region.
    uint64_t size;
  };

  // Throws Refusal.
  Survey(Body& body, const std::string& name, int detectors, Places& places, Rewritten& result);

  // Empty for most.
  const std::vector<Site>& SitesOf(const Instruction& instruction) const;
  // The variable of a work-item function that the pointer is in, or none.
  std::optional<spv::BuiltIn> BuiltInBehind(Id pointer) const;
  // A volatile access that may be a flag of the program's own.
  bool IsFlag(const Instruction& instruction) const;

  Body& body;
  Origins origins;
  KernelDescription& description;
  std::set<const Instruction*> unseen;  // They may use memory in ways that have no site.
  std::map<Id, Variable> variables;
  bool looks_up = false;

 private:
  void DescribeParameters();
  void DescribeVariables();
  void NoteGroups(const Instruction& one);
  void NoteGap(const Instruction& one, const std::string& gap);
  void AddSite(const Instruction& one, Access access);
  bool OnlyKeepsOtherLanes(const Instruction& load) const;
  bool MayBeSpeculative(const Access& access) const;

  const std::string& name_;
  const int detectors_;
  Places& places_;
  Rewritten& result_;
  std::unordered_map<const Instruction*, std::vector<Site>> sites_;
  std::unordered_multimap<Id, const Instruction*> users_;
  bool has_atomics_or_fences_ = false;
};

// A barrier, or a function of a work-group or a sub-group. Its first operand is the scope.
bool HasExecutionScope(const Instruction& instruction);
// One of a vendor's, which has no scope.
bool IsSubGroupFunction(const Instruction& instruction);

}  // namespace clsan::rewriter::spirv
