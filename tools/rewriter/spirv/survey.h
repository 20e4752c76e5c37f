#pragma once

#include "spirv/accesses.h"
#include "spirv/idioms.h"
#include "spirv/origins.h"
#include "spirv/places.h"

namespace clsan::rewriter::spirv {

// An access that may need a check.
struct Site : Access {
  uint32_t number = 0;
  Origin origin{};
  const Instruction* tested_at = nullptr;  // Of a store: the load that it updates, whose test stands for both.
  uint32_t lanes = 0;                      // Of a vector that the source names only in part, a bit for each.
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
  bool IsUsed(Id id) const { return used_.contains(id); }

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

  const std::string& name_;
  const int detectors_;
  Places& places_;
  Rewritten& result_;
  std::unordered_map<const Instruction*, std::vector<Site>> sites_;
  Idioms idioms_;
  std::set<Id> used_;
  bool has_atomics_or_fences_ = false;
};

}  // namespace clsan::rewriter::spirv
