#include "studies/vote_plan.h"

#include <algorithm>
#include "builtins.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

namespace {

constexpr const char* kUnsure =
    "a condition may split the group, and only later ones decide whether it gets to a barrier";

// A ghost could not be kept from having an effect there.
bool ActsWithoutSite(const clang::Stmt& statement, const Survey& survey) {
  const clang::FunctionDecl* callee = CalleeOf(statement);
  if (!callee || survey.IsOwn(*callee)) return isa<clang::AsmStmt>(statement);
  const std::string name = callee->getNameAsString();
  return name == "printf" ||
         (IsCollective(name) && name.find("barrier") == std::string::npos && name.find("async") == std::string::npos &&
          name != "wait_group_events") ||
         name.find("pipe") != std::string::npos || IsUnknownAccess(llvm::cast<clang::CallExpr>(statement));
}

bool HidesControl(const clang::Stmt& statement, const Survey& survey) {
  const clang::FunctionDecl* callee = CalleeOf(statement);
  return isa<clang::GotoStmt>(statement) || (callee && survey.IsOwn(*callee) && !callee->hasBody());
}

bool IsGoto(const clang::Stmt& statement, const Survey& /*survey*/) { return isa<clang::GotoStmt>(statement); }

// `if (condition) { ...; jump; }`
const clang::IfStmt* AsGuard(const clang::Stmt& statement, const std::vector<const clang::Stmt*>& jumps) {
  const auto* guard = dyn_cast<clang::IfStmt>(&statement);
  const clang::Stmt* last = guard ? guard->getThen() : nullptr;
  while (const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(last)) last = block->body_back();
  return jumps.size() == 1 && last == jumps[0] ? guard : nullptr;
}

}  // namespace

VotePlan::VotePlan(const clang::ASTContext& ast, const Survey& survey, bool may_vote_inside_loops)
    : barriers(ast, survey),
      uniformity(ast, survey, barriers),
      survey_(survey),
      may_vote_inside_loops_(may_vote_inside_loops) {
  for (const clang::FunctionDecl* function : survey.functions) {
    if (!function->doesThisDeclarationHaveABody()) continue;
    function_ = &functions_[function];
    const clang::Stmt* body = function->getBody();
    if (!barriers.MayReach(body)) continue;
    const auto reaches = [&](auto test) {
      std::set<const clang::Stmt*> seen;
      return Reaches(body, test, seen);
    };
    is_kernel_ = IsKernel(*function);
    may_have_ghosts_ = is_kernel_ && !reaches(ActsWithoutSite);
    may_be_split_ = false;
    Plan(body, {});
    if (reaches(IsGoto)) Obstruct("they have both barriers and goto");
    if (function_->HasVotes() &&
        (survey.calls_kernels || (survey.is_unit && (!IsKernel(*function) || reaches(HidesControl)))))
      Obstruct("a condition may split the group, in a program that is linked or whose kernels call kernels");
  }
  SpreadObstacles();
}

bool VotePlan::Reaches(const clang::Stmt* statement, bool (*test)(const clang::Stmt&, const Survey&),
                       std::set<const clang::Stmt*>& seen) const {
  if (!statement) return false;
  const clang::FunctionDecl* callee = CalleeOf(*statement);
  return test(*statement, survey_) ||
         (callee && seen.insert(callee->getBody()).second && Reaches(callee->getBody(), test, seen)) ||
         std::any_of(statement->child_begin(), statement->child_end(),
                     [&](const clang::Stmt* child) { return Reaches(child, test, seen); });
}

std::vector<const VotePlan::Function*> VotePlan::ReachedFrom(const clang::FunctionDecl& definition) const {
  std::vector<const Function*> reached = {&Of(definition)};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const clang::FunctionDecl* callee : reached[i]->callees) {
      if (!llvm::is_contained(reached, &Of(*callee))) reached.push_back(&Of(*callee));
    }
  }
  return reached;
}

bool VotePlan::LeadsToVotes(const clang::FunctionDecl& definition) const {
  return llvm::any_of(ReachedFrom(definition), [](const Function* one) { return one->HasVotes(); });
}

bool VotePlan::HasVotes() const {
  return std::any_of(functions_.begin(), functions_.end(), [](const auto& entry) { return entry.second.HasVotes(); });
}

bool VotePlan::MaySplit() const {
  return std::any_of(functions_.begin(), functions_.end(), [](const auto& entry) {
    return llvm::any_of(entry.second.votes, [](const auto& vote) { return !vote.second.barrier; });
  });
}

void VotePlan::SpreadObstacles() {
  for (auto& [definition, function] : functions_) {
    function_ = &function;
    if (llvm::any_of(function.callees_when_split,
                     [&](const clang::FunctionDecl* callee) { return LeadsToVotes(*callee); }))
      Obstruct(kUnsure);
    // A ghost would not know what to pass.
    if (!function.departures.empty() &&
        llvm::any_of(ReachedFrom(*definition), [](const Function* one) { return !one->compared_calls.empty(); }))
      Obstruct(kUnsure);
  }
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (auto& [definition, function] : functions_) {
      for (const clang::FunctionDecl* callee : function.callees) {
        std::string& other = functions_[callee].obstacle;
        if (other.empty() == function.obstacle.empty() || (other.empty() && !LeadsToVotes(*callee))) continue;
        other.empty() ? other = function.obstacle : function.obstacle = other;
        has_spread = true;
      }
    }
  }
  for (auto& [definition, function] : functions_) {
    if (!function.obstacle.empty()) function.obstacle = std::exchange(function, {}).obstacle;
  }
}

void VotePlan::Obstruct(const char* obstacle) {
  if (function_->obstacle.empty()) function_->obstacle = obstacle;
}

void VotePlan::NeedWholeGroup() {
  if (may_be_split_) Obstruct(kUnsure);
}

void VotePlan::NeedRejoining(const Sequel& sequel) {
  if (!may_vote_inside_loops_ && (sequel.loop || !is_kernel_))
    Obstruct("this driver miscompiles a vote on a branch inside a loop or a helper");
}

void VotePlan::Plan(const clang::Stmt* statement, const Sequel& sequel) {
  if (!statement) return;
  if (!barriers.MayReach(statement)) return PlanJumps(*statement, sequel);
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) return PlanBlock(*block, sequel);
  if (const auto* choice = dyn_cast<clang::IfStmt>(statement)) return PlanIf(*choice, sequel);
  if (Loop::Of(*statement).body) return PlanLoop(*statement);
  if (const auto* label = dyn_cast<clang::SwitchCase>(statement)) return Plan(label->getSubStmt(), sequel);
  if (const auto* hinted = dyn_cast<clang::AttributedStmt>(statement)) return Plan(hinted->getSubStmt(), sequel);
  const auto* cases = dyn_cast<clang::SwitchStmt>(statement);
  if (!cases) return PlanCalls(statement);
  if (uniformity.Varies(cases->getCond())) Obstruct("a switch round a barrier may split the group");
  PlanCalls(cases->getCond());
  Sequel inner = sequel;
  inner.breaks_switch = true;
  Plan(cases->getBody(), inner);
}

void VotePlan::PlanBlock(const clang::CompoundStmt& block, const Sequel& sequel) {
  std::vector<Sequel> sequels = {sequel};
  for (const clang::Stmt* child : llvm::reverse(block.body())) {
    Sequel before = sequels.back();
    if (barriers.SureIn(child) || !JumpsOutOf(child).empty()) before.sure = barriers.SureIn(child);
    if (barriers.MayReach(child)) before.has_barrier = before.has_barrier_in_turn = true;
    sequels.push_back(before);
  }
  for (const clang::Stmt* child : block.body()) {
    sequels.pop_back();
    Plan(child, sequels.back());
  }
}

void VotePlan::PlanIf(const clang::IfStmt& choice, const Sequel& sequel) {
  PlanCalls(choice.getCond());
  const clang::CallExpr* if_true = barriers.SureIn(choice.getThen());
  const clang::CallExpr* sure = if_true ? if_true : barriers.SureIn(choice.getElse());
  const bool varies = uniformity.Varies(choice.getCond());
  const bool was_split = may_be_split_;
  if (varies && !barriers.MayReach(choice.getThen()) && !barriers.MayReach(choice.getElse()))
    return PlanJumps(choice, sequel);
  if (varies) {
    NeedWholeGroup();
    if (!sure && !JumpsOutOf(&choice).empty()) Obstruct(kUnsure);
    NeedRejoining(sequel);
    function_->votes[&choice] = {sure, if_true != nullptr};
  }
  bool stays_split = was_split;
  for (const clang::Stmt* branch : {choice.getThen(), choice.getElse()}) {
    may_be_split_ = was_split || (varies && !sure);
    Plan(branch, sequel);
    stays_split = stays_split || (may_be_split_ && (!varies || sure));
  }
  may_be_split_ = stays_split;
}

void VotePlan::PlanLoop(const clang::Stmt& statement) {
  const Loop loop = Loop::Of(statement);
  for (const clang::Stmt* head : std::initializer_list<const clang::Stmt*>{loop.start, loop.condition, loop.step})
    PlanCalls(head);
  const bool head_has_barrier = barriers.MayReach(loop.condition) || barriers.MayReach(loop.step);
  const bool was_split = may_be_split_;
  Plan(loop.body, {.has_barrier = true, .loop = &statement});
  may_be_split_ = was_split;
  const bool breaks_late =
      llvm::any_of(function_->late_breaks, [&](const auto& one) { return one.second == &statement; });
  if (!breaks_late && !uniformity.Varies(loop.condition)) return;
  NeedWholeGroup();
  if (!barriers.SureIn(loop.body) || (breaks_late && head_has_barrier)) Obstruct(kUnsure);
  function_->votes[&statement] = {barriers.SureIn(loop.body)};
}

void VotePlan::PlanCalls(const clang::Stmt* statement) {
  if (!barriers.MayReach(statement)) return;
  if (const auto* block = dyn_cast<clang::StmtExpr>(statement)) {
    if (!JumpsOutOf(block).empty()) Obstruct(kUnsure);
    return Plan(block->getSubStmt(), {});
  }
  const clang::Expr* condition = ConditionOf(*statement);
  for (const clang::Stmt* child : statement->children()) {
    if (child != condition && barriers.MayReach(child) && uniformity.Varies(condition))
      Obstruct("an operator round a barrier may split the group");
    PlanCalls(child);
  }
  const clang::FunctionDecl* callee = CalleeOf(*statement);
  if (!callee) return;
  const auto* call = llvm::cast<clang::CallExpr>(statement);
  if (survey_.IsOwn(*callee) && barriers.MayReach(callee->getBody())) {
    function_->callees.insert(callee->getDefinition());
    if (may_be_split_) function_->callees_when_split.insert(callee->getDefinition());
  } else if (!survey_.IsOwn(*callee) && NeedsSameArguments(callee->getNameAsString()) &&
             llvm::any_of(call->arguments(), [&](const clang::Expr* one) {
               return !one->getType()->isEventT() && uniformity.Varies(one);
             })) {
    NeedWholeGroup();
    function_->compared_calls.insert(call);
  }
}

void VotePlan::FindVaryingJumps(const clang::Stmt* statement, const clang::Expr* condition,
                                const std::vector<const clang::Stmt*>& jumps, std::vector<VaryingJump>& found) const {
  if (!statement) return;
  // Only those who have not taken an earlier one get to a later one.
  if (llvm::is_contained(jumps, statement) && (condition || !found.empty()))
    return found.push_back({statement, condition ? condition : found[0].condition});
  const clang::Expr* own = ConditionOf(*statement);
  for (const clang::Stmt* child : statement->children())
    FindVaryingJumps(child, uniformity.Varies(own) ? own : condition, jumps, found);
}

void VotePlan::PlanJumps(const clang::Stmt& statement, const Sequel& sequel) {
  const std::vector<const clang::Stmt*> jumps = JumpsOutOf(&statement);
  std::vector<VaryingJump> varying;
  if (!jumps.empty()) FindVaryingJumps(&statement, nullptr, jumps, varying);
  const auto skips_barrier = [&](const VaryingJump& one) {
    return isa<clang::ReturnStmt>(one.jump)
               ? sequel.has_barrier
               : sequel.has_barrier_in_turn || (sequel.breaks_switch && isa<clang::BreakStmt>(one.jump));
  };
  if (llvm::none_of(varying, skips_barrier)) {
    // A uniform `break` is not so for those who have gone on to the next turn.
    for (const clang::Stmt* jump : may_be_split_ || !varying.empty() ? jumps : std::vector<const clang::Stmt*>()) {
      if (isa<clang::ReturnStmt>(jump) && sequel.loop) Obstruct(kUnsure);
      if (isa<clang::BreakStmt>(jump) && !sequel.breaks_switch && sequel.loop)
        function_->late_breaks[jump] = sequel.loop;
      may_be_split_ = true;
    }
    return;
  }
  NeedWholeGroup();
  const clang::IfStmt* guard = AsGuard(statement, jumps);
  if (may_have_ghosts_ && !isa<clang::Expr, clang::DeclStmt>(statement) &&
      llvm::all_of(jumps, [](const clang::Stmt* jump) { return isa<clang::ReturnStmt>(jump); })) {
    function_->departures[&statement] = varying[0].condition;
    function_->ghost_returns.insert(jumps.begin(), jumps.end());
  } else if (guard && sequel.sure && !sequel.breaks_switch) {
    NeedRejoining(sequel);
    function_->votes[guard] = {sequel.sure, /*arrives_if=*/false};
  } else {
    Obstruct(kUnsure);
  }
}

}  // namespace clsan::rewriter
