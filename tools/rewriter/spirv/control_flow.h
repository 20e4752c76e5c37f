#pragma once

#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// The blocks of a function, by their numbers in reverse postorder.
struct ControlFlow {
  static constexpr size_t kNone = SIZE_MAX;

  struct Block {
    Position label;
    Position terminator;
    std::vector<size_t> successors{};
    std::vector<size_t> predecessors{};
    size_t dominator = kNone;
    size_t loop = kNone;        // The header of the innermost one that it is in, which may be itself.
    size_t outer_loop = kNone;  // Of a header.
  };

  // Puts the code into that order, and removes what cannot be reached.
  explicit ControlFlow(Code& code);

  bool IsInLoop(size_t block, size_t header) const;

  std::vector<Block> blocks;
  std::unordered_map<Id, size_t> by_label;
  bool is_reducible = true;  // If not, the loops mean nothing.

 private:
  void Arrange(Code& code);
  void DropLostEdges(Instruction& phi) const;
  void FindDominators();
  void FindLoops();
};

// What it has for the edge from that block.
Id IncomingOf(const Instruction& phi, Id label);

}  // namespace clsan::rewriter::spirv
