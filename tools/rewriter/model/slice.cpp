#include "model/slice.h"

#include <algorithm>

namespace clsan::rewriter {

using proof::Op;

std::vector<bool> Slice(proof::Function& function, size_t results) {
  std::vector<proof::Instruction>& code = function.code;
  const auto encloses = [](Op op) { return op == Op::kIf || op == Op::kBlock || op == Op::kLoop; };
  std::vector<bool> variables(function.variables.size());
  std::fill_n(variables.begin(), results, true);
  std::vector<bool> live(code.size());
  for (bool changed = true; changed;) {
    changed = false;
    auto next_live = static_cast<int64_t>(code.size());
    for (int64_t at = next_live - 1; at >= 0; --at) {
      const proof::Instruction& one = code[at];
      const bool is_needed = live[at] || (one.op == Op::kSet     ? variables[one.index]
                                          : one.op == Op::kLeave ? live[one.index]
                                          : encloses(one.op)     ? next_live < one.index
                                                                 : one.op >= Op::kPass);
      if (!is_needed) continue;
      changed = changed || !live[at] || (one.op == Op::kGet && !variables[one.index]);
      live[at] = true;
      next_live = at;
      if (one.op == Op::kGet) variables[one.index] = true;
      for (const proof::Operand operand : {one.a, one.b}) {
        if (operand != proof::kNoOperand) live[operand] = true;
      }
    }
  }

  std::vector<proof::Operand> moved(code.size() + 1);
  for (size_t at = 0; at < code.size(); ++at) moved[at + 1] = moved[at] + live[at];
  std::vector<int64_t> renamed(variables.size());
  std::vector<proof::Instruction> kept;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!live[at]) continue;
    proof::Instruction& one = kept.emplace_back(code[at]);
    for (proof::Operand* operand : {&one.a, &one.b}) {
      if (*operand != proof::kNoOperand) *operand = moved[*operand];
    }
    if (one.op == Op::kIf) one.number = moved[one.number];
    if (encloses(one.op) || one.op == Op::kLeave) one.index = moved[one.index];
  }
  code = std::move(kept);

  std::vector<proof::Type> types;
  for (size_t i = 0; i < variables.size(); ++i) {
    renamed[i] = static_cast<int64_t>(types.size());
    if (variables[i]) types.push_back(function.variables[i]);
  }
  for (proof::Instruction& one : code) {
    if (one.op == Op::kGet || one.op == Op::kSet) one.index = renamed[one.index];
  }
  function.variables = std::move(types);
  return variables;
}

}  // namespace clsan::rewriter
