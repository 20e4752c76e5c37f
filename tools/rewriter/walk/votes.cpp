// Conditions, loops and barriers, as the VotePlan and the detectors need them.

#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

bool AccessWalk::CollectVoted(const clang::Stmt& statement, std::vector<Edit>& edits) {
  if (!has_ghosts_) return false;
  const auto departure = Votes()->departures.find(&statement);
  const auto vote = Votes()->votes.find(&statement);
  std::string after;
  if (departure != Votes()->departures.end()) {
    after = Cat("if (__clsan_all_leave(__clsan, ", AddMark(departure->second->getSourceRange()), ")) {", JoinMark(),
                "return; } ");
  } else if (vote != Votes()->votes.end() && !vote->second.barrier) {
    after = "__clsan->__split = 0; ";
  } else {
    return false;
  }
  std::vector<Edit> inner;
  CollectUnvoted(statement, inner);
  const Span span = WholeSpanOf(statement);
  edits.push_back({span, Cat("{ ", source_.Splice(span, std::move(inner)), " ", after, "}")});
  return true;
}

std::string AccessWalk::BreakFlag(const clang::Stmt& loop) {
  if (!has_ghosts_ || llvm::none_of(Votes()->late_breaks, [&](const auto& one) { return one.second == &loop; }))
    return "";
  std::string& flag = break_flags_[&loop];
  if (flag.empty()) flag = NewVariable("bool", "false");
  return flag;
}

std::optional<std::string> AccessWalk::RewriteVotedJump(const clang::Stmt& jump) {
  if (!has_ghosts_) return std::nullopt;
  if (Votes()->ghost_returns.contains(&jump)) {
    const clang::Expr* value = llvm::cast<clang::ReturnStmt>(jump).getRetValue();
    return Cat("({ ", value ? Text(*value) : "",
               "; __clsan->__is_leaving |= !__clsan->__is_ghost; __clsan->__is_ghost = true; })");
  }
  const auto late = Votes()->late_breaks.find(&jump);
  if (late == Votes()->late_breaks.end()) return std::nullopt;
  // A ghost must keep its counters in step with the others'.
  return Cat("if (!__clsan->__is_ghost) { ", BreakFlag(*late->second), " = true; goto ", BreakFlag(*late->second),
             "; } else (void)0");
}

std::string AccessWalk::RewriteCondition(const clang::Stmt& statement) {
  const clang::Expr* condition = ConditionOf(statement);
  std::string text = "true";
  if (const std::string use = condition ? Use(*condition) : ""; !use.empty()) {
    std::string setup;
    const std::string value = Hoist(*condition, setup);
    text = Cat("({ ", setup, use, value, "; })");
  } else if (condition) {
    text = Text(*condition);
  }
  if (!has_ghosts_) return text;
  const auto vote = Votes()->votes.find(&statement);
  if (vote == Votes()->votes.end()) {
    if (!Loop::Of(statement).body) return text;
    // With zeros for all that it loads, a ghost might never get out.
    const bool is_alone = votes_->uniformity.IsUneven(statement) && !votes_->barriers.MayReach(&statement);
    return Cat("!__clsan->", is_alone ? "__is_ghost" : "__is_stopped", " && (", text, ")");
  }

  const clang::Stmt* cause = condition;
  if (const std::string flag = BreakFlag(statement); !flag.empty()) {
    text = Cat("({ bool __clsan_stays = !", flag, " && (", text, "); ", flag, " = false; __clsan_stays; })");
    if (!votes_->uniformity.Varies(condition)) {
      const std::vector<const clang::Stmt*> jumps = JumpsOutOf(Loop::Of(statement).body);
      cause = *llvm::find_if(jumps, [&](const clang::Stmt* jump) { return Votes()->late_breaks.contains(jump); });
    }
  }
  // A loop's is written twice.
  std::pair<std::string, std::string>& marks = vote_marks_[&statement];
  if (marks.first.empty())
    marks = {AddMark(cause->getSourceRange()),
             vote->second.barrier ? AddMark(vote->second.barrier->getSourceRange()) : ""};
  const std::string& site = marks.first;
  if (!vote->second.barrier) return Cat("__clsan_poll(__clsan, ", site, ", !!(", text, "))");
  return Cat("__clsan_decide(__clsan, ", site, ", ", marks.second, ", !!(", text, "), ", vote->second.arrives_if, ")");
}

// It is tested at its end, and has one way back there. PoCL 7 otherwise copies a barrier of its body for each way that
// leads to that, and sends all work-items the first one's.
std::string AccessWalk::RewriteVotedLoop(const clang::Stmt& statement) {
  const Loop loop = Loop::Of(statement);
  const std::string flag = BreakFlag(statement);
  const std::string start = loop.start ? Text(*loop.start) : "";
  const std::string entry = llvm::isa<clang::DoStmt>(statement) ? "true" : RewriteCondition(statement);
  const std::string step =
      loop.step ? Cat("({ if (", flag.empty() ? "true" : Cat("!", flag), ") ", Text(*loop.step), "; }), ") : "";
  std::vector<Edit> body;
  Collect(loop.body, body);
  return Cat("{ ", start, "; if (", entry, ") { do { ", source_.Splice(WholeSpanOf(*loop.body), std::move(body)),
             flag.empty() ? "" : Cat(" ", flag, ": ;"), JoinMark(), "} while (", step, RewriteCondition(statement),
             ");", JoinMark(), "} }");
}

void AccessWalk::CollectLoop(const clang::Stmt& statement, std::vector<Edit>& edits) {
  const Loop loop = Loop::Of(statement);
  start_of_loop_ = loop.start;
  if (has_ghosts_ && Votes()->votes.contains(&statement))
    return edits.push_back({WholeSpanOf(statement), RewriteVotedLoop(statement)});
  Collect(loop.start, edits);
  if (loop.condition) {
    edits.push_back({source_.SpanOf(loop.condition->getSourceRange()), RewriteCondition(statement)});
  } else if (has_ghosts_) {
    const size_t start =
        loop.start ? WholeSpanOf(*loop.start).end - 1 : source_.SpanOf(statement.getSourceRange()).begin;
    const size_t place = source_.Original(source_.Whole()).find(';', start) + 1;
    edits.push_back({{place, place}, RewriteCondition(statement)});
  }
  Collect(loop.step, edits);
  Collect(loop.body, edits);
}

std::string AccessWalk::Compare(const clang::CallExpr& call, const std::vector<std::string>& numbers) {
  if (!has_ghosts_ || !Votes()->compared_calls.contains(&call)) return "";
  std::string hash = "0";
  for (const std::string& number : numbers) hash = Cat("__clsan_hash(", hash, ", ", number, ")");
  const std::string site = AddMark(call.getSourceRange());
  return Cat("__clsan_agree(__clsan, ", site, ", ", site, ", ", hash, ", true); ");
}

std::string AccessWalk::Arrive(const clang::CallExpr& call) {
  return has_ghosts_ ? Cat("__clsan_arrive(__clsan, ", AddMark(call.getSourceRange()), "); ") : "";
}

std::optional<std::string> AccessWalk::RewriteCollective(const clang::CallExpr& call) {
  const std::string name = call.getDirectCallee()->getNameAsString();
  if (detectors_ == 0 || !IsCollective(name)) return std::nullopt;
  const bool has_shadows = Detects(__clsan_detects_with_shadows);
  const bool is_barrier = name == "barrier" || name == "work_group_barrier";
  const bool is_wait = name == "wait_group_events";
  std::string setup;
  std::vector<std::string> arguments;
  std::vector<std::string> numbers;
  for (const clang::Expr* argument : call.arguments()) {
    if (is_wait && argument->getType()->isPointerType() && has_ghosts_ && Votes()->compared_calls.contains(&call)) {
      // A list of events has no region, but all lie in one array as a rule.
      const clang::Expr& list = *argument->IgnoreParenCasts();
      const auto* sum = llvm::dyn_cast<clang::BinaryOperator>(&list);
      const std::optional<Place> place = AddressedBy(list) ? Place::Of(ast_, *AddressedBy(list)) : std::nullopt;
      const clang::Expr* index = sum && sum->isAdditiveOp()       ? sum->getRHS()
                                 : place && !place->steps.empty() ? place->steps.back().index
                                                                  : nullptr;
      if (index && index->getType()->isIntegerType() && !index->HasSideEffects(ast_)) numbers.push_back(Text(*index));
    }
    const bool stays = argument->getType()->isPointerType() || argument->isIntegerConstantExpr(ast_);
    arguments.push_back(stays ? Text(*argument) : Hoist(*argument, setup));
    if (!argument->getType()->isPointerType()) numbers.push_back(arguments.back());
  }
  if (Detects(__clsan_detects_nan)) setup += "__clsan_share(__clsan); ";

  // Those that take no flags are barriers for all memory on the drivers that there are.
  const std::string flags = is_barrier ? arguments[0] : "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
  std::string after;
  if (votes_ && DependsOnSubGroups(name)) {
    after = "__clsan->__lockstep = get_max_sub_group_size(); ";
  } else if (votes_) {
    after = Cat("__clsan_pass_barrier(__clsan, ", flags,
                "); __clsan->__acquired |= ", int{signals_->Before(call, *function_)}, "; ");
  }
  if (votes_ && is_wait) after += "++__clsan->__waits; ";
  if (NeedsWholeGroup(name)) setup += Compare(call, numbers) + Arrive(call);
  // The whole group has entered a copy's elements in the shadows.
  if (has_shadows && is_wait) setup += Cat("barrier(", flags, "); ");
  if (has_shadows && is_barrier)
    arguments[0] = Cat("(", flags, ") | ((", flags, ") & CLK_LOCAL_MEM_FENCE ? __CLSAN_GROUP_FENCE : 0)");
  if (is_barrier && !is_cpu_ && votes_ && votes_->MaySplit()) setup += "if (!__clsan->__split) ";
  if (call.getType()->isVoidType()) return Cat("({ ", setup, CallOf(call, arguments), "; ", after, "(void)0; })");
  const std::string value = NewName();
  return Cat("({ ", setup, Declare(ast_, call.getType(), value), " = ", CallOf(call, arguments), "; ", after, value,
             "; })");
}

}  // namespace clsan::rewriter
