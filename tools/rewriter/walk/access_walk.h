#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "builtins.h"
#include "checks/kernels/protocol.h"
#include "counted_loop.h"
#include "emitters/emitter.h"
#include "place.h"
#include "preprocess.h"
#include "source_text.h"
#include "studies/signals.h"
#include "studies/taint_flow.h"
#include "studies/vote_plan.h"
#include "survey.h"
#include "walk/sites.h"

namespace clsan::rewriter {

// The one walk over a source's accesses. It rewrites each so that the emitters can check it.
//
// An access becomes a statement expression that evaluates each operand once, asks the emitters, and skips the access if
// one says no. Beside each pointer variable and parameter goes its region. The methods are spread over this folder.
class AccessWalk {
 public:
  // Fills in all of `result` but its source. Its first_id must be set.
  AccessWalk(const clang::ASTContext& ast, const Survey& survey, const Preprocessed& input,
             const RewriteRequest& request, Rewritten& result);

  // Throws Refusal.
  std::string RewriteAll();
  const WalkedFunctions& Functions() const { return functions_; }
  bool HasAtomicsOrFences() const { return signals_ && signals_->has_atomics_or_fences; }

 private:
  // An access whose operands have been put into temporaries.
  struct Guarded {
    std::string setup;
    std::string condition;
    std::string lvalue;
    WatchedAccess watched;
    const clang::VarDecl* tainted = nullptr;  // The private variable that it lies in, if that has a taint.
    bool is_flag = false;
  };

  // Of an operator. The value is needed only of integers.
  struct TaintedOperand {
    std::string taint;
    clang::QualType type;
    std::string value{};
  };

  // The checks that are taken out of the loop in hand.
  struct Hoisting {
    const CountedLoop& loop;
    std::string name;  // Of the constant that tells its two copies apart.
    std::vector<std::string> switches{};
    std::vector<std::string> tests{};
  };

  // Functions, and the walk through their bodies.
  void ExtendSignature(const clang::FunctionDecl& function);
  std::string KernelPrologue(const clang::FunctionDecl& kernel);
  Edit RewriteBody(const clang::FunctionDecl& function);
  std::string Text(const clang::Stmt& statement);
  void Collect(const clang::Stmt* statement, std::vector<Edit>& edits);
  // The same, for the statement as it would be without a vote round it; and for its children alone.
  void CollectUnvoted(const clang::Stmt& statement, std::vector<Edit>& edits);
  void CollectChildren(const clang::Stmt& statement, std::vector<Edit>& edits);
  std::string TextOfChildren(const clang::Stmt& statement);
  // With the hint before a loop, and the semicolon after an expression.
  Span WholeSpanOf(const clang::Stmt& statement) const;
  void CollectDeclarations(const clang::DeclStmt& declarations, std::vector<Edit>& edits);
  std::optional<std::string> Replacement(const clang::Stmt& statement);
  void NoteCall(const clang::FunctionDecl& callee);
  void NoteGap(std::string what);
  std::string NewName();
  // Declares one at the top of the function.
  std::string NewVariable(std::string_view type, std::string_view value);
  // Appends a declaration of a temporary that holds the value, and returns its name.
  std::string Hoist(const clang::Expr& value, std::string& setup);

  // An expression for the region of a pointer, which holds once the pointer has been evaluated. Call it before Text.
  std::string Origin(const clang::Expr& pointer);
  std::string OriginOfCast(const clang::CastExpr& cast);
  std::string OriginOfLvalue(const clang::Expr& lvalue, clang::QualType pointer_type);
  std::string UnknownOrigin(clang::QualType pointer_type);
  std::string RegionOf(const clang::VarDecl& variable, bool at_its_address);
  // Of one that names its variable, with addresses that count from the start of that.
  std::string RegionOfAccess(const Place& place);
  // The id of a variable, or of a member of one, with the bits above it.
  uint64_t RegionId(const clang::VarDecl& variable, const std::string& name, int64_t offset, int64_t size);
  // The variable that holds the region of a traceable one.
  std::string Shadow(const clang::VarDecl& variable);
  std::string NewRegionVariable();
  // The pointer, which also leaves its region in `destination`.
  std::string Capture(const clang::Expr& pointer, const std::string& destination);
  // Hoists a pointer and its region. Returns their names.
  std::pair<std::string, std::string> HoistPointer(const clang::Expr& pointer, std::string& setup);

  // Loads and stores. Each gives nothing where no check is needed.
  std::optional<Place> PlaceToCheck(const clang::Expr& lvalue, bool is_store);
  bool NeedsSite(const Place& place) const;
  Guarded Guard(const clang::Expr& lvalue, const Place& place, int mode);
  std::optional<std::string> RewriteLoad(const clang::Expr& lvalue);
  std::optional<std::string> RewriteStore(const clang::BinaryOperator& assignment);
  std::optional<std::string> RewriteIncrement(const clang::UnaryOperator& increment);
  std::string HoistFactors(const clang::Expr& operand, std::string& setup);
  // `combine` gives the taint of the result from that of the old value.
  std::string Update(const clang::Expr& update, const clang::Expr& lvalue, const Place& place, const std::string& setup,
                     const std::string& before, const std::string& after,
                     const std::function<std::string(const TaintedOperand&)>& combine);
  static std::string OffsetOf(const Place& place, const std::function<std::string(const clang::Expr&)>& index);

  // Sites, and the emitters.
  const Site& AddSite(const clang::Expr& access, Site site);
  // One that is no access. Returns its id.
  std::string AddMark(clang::SourceRange tokens, Deed deed = Deed::kOther);
  std::string IdOf(const Site& site) const;
  // The constant that says which checks are made there.
  static std::string SwitchOf(const Site& site);
  // Through a pointer that HoistPointer has named.
  MemoryAccess Describe(const Site& site, clang::QualType pointer_type,
                        const std::pair<std::string, std::string>& pointer, std::string offset) const;
  // That all conditions hold, of the checks that are on.
  std::string AskEmitters(const Site& site, const std::function<std::string(const Emitter&)>& ask) const;
  std::string Allows(const Site& site, const MemoryAccess& access) const;

  // What the detectors note of accesses. All of it is empty if they are off.
  bool Detects(int detectors) const { return detectors_ & detectors; }
  // Adds zero to an address that goes to a function out of line. PoCL's compiler crashes if that of a local variable is
  // folded into one.
  const char* Disguise() const { return is_cpu_ ? " + !__clsan->__launch" : ""; }
  std::string ShadowParameters(const clang::FunctionDecl& kernel) const;
  std::string ShadowArguments(const clang::FunctionDecl& kernel) const;
  std::string StartDetectors(const clang::FunctionDecl& kernel, KernelDescription& description);
  // `grain` has a bit set wherever the offset or a size may have one.
  WatchedAccess Watch(const Site& site, MemoryAccess access, clang::LangAS space, Deed deed, std::vector<Run> runs,
                      int64_t grain);
  void WatchPlace(const clang::Expr& lvalue, const Place& place, const Site* site, Guarded& guarded, int mode);
  void SetValue(WatchedAccess& watched, clang::QualType type, const std::string& value) const;
  // `taint` is a variable for the first, and an expression for the second. Either may be empty.
  std::string Loaded(Guarded guarded, clang::QualType type, const std::string& value, const std::string& taint);
  std::string Storing(Guarded guarded, clang::QualType type, const std::string& value, const std::string& taint);
  std::string AskDetectors(const std::function<std::string(const Emitter&)>& ask) const;
  // Statements for before and after the call of a built-in function that makes this access.
  std::pair<std::string, std::string> WatchBuiltin(const clang::CallExpr& call, const Builtin& builtin,
                                                   const Site& site, const MemoryAccess& access, unsigned pointer,
                                                   const std::string& value);
  std::pair<std::string, std::string> WatchAtomic(const clang::CallExpr& call, WatchedAccess watched);
  std::string NoteGivenNan(clang::QualType type, const std::string& value) const;
  std::optional<std::string> RewriteGivenFloat(const clang::Expr& value);

  // Taints. That of a value is an expression which holds once the value has been evaluated, or empty if it is defined.
  bool MayBeTainted(const clang::Expr& value) const { return taints_ && taints_->MayBeTainted(&value); }
  bool HasTaint(const clang::VarDecl* variable) const { return taints_ && taints_->HasTaint(variable); }
  std::string TaintOf(const clang::Expr& value);
  std::string TaintOfLvalue(const clang::Expr& lvalue);
  std::string TaintOfCast(const clang::CastExpr& cast);
  std::string TaintOfOperator(const clang::BinaryOperator& binary);
  std::string TaintOfBuiltin(const clang::CallExpr& call);
  std::string TaintOfList(const clang::InitListExpr& list);
  std::string Computed(const std::string& taint, clang::QualType from, clang::QualType to) const;
  std::string Combine(clang::BinaryOperatorKind kind, clang::QualType type, const TaintedOperand& left,
                      const TaintedOperand& right) const;
  // The variable that holds the taint of a private variable, or of a value whose rewritten text sets it.
  std::string TaintVariable(const void* owner);
  // Empty if the value has none.
  std::string TaintVariableFor(const clang::Expr& value) { return MayBeTainted(value) ? TaintVariable(&value) : ""; }
  std::optional<std::string> RewriteTainted(const clang::Expr& value);
  // The value, which also leaves its taint in `destination`.
  std::string CaptureTaint(const clang::Expr& value, const std::string& destination);
  // A statement that reports it if it is undefined.
  std::string Use(const clang::Expr& value);
  // Takes the place of Collect for a branch that only assigns variables, if it returns true.
  bool CollectChoice(const clang::Stmt& statement, std::vector<Edit>& edits);
  std::string ResetTaints(const clang::DeclStmt& declarations);

  // Votes, and barriers.
  const VotePlan::Function* Votes() const { return votes_ ? &votes_->Of(*function_) : nullptr; }
  // What to put before the condition of an access.
  std::string UnlessGhost() const { return has_ghosts_ ? "!__clsan->__is_ghost && " : ""; }
  bool CollectVoted(const clang::Stmt& statement, std::vector<Edit>& edits);
  // That of a branch or a loop, with its vote and the check of its taint.
  std::string RewriteCondition(const clang::Stmt& statement);
  std::string RewriteVotedLoop(const clang::Stmt& statement);
  void CollectLoop(const clang::Stmt& statement, std::vector<Edit>& edits);
  std::optional<std::string> RewriteVotedJump(const clang::Stmt& jump);
  // It also names the label at the end of the turn. Empty if the loop has no late break.
  std::string BreakFlag(const clang::Stmt& loop);
  std::optional<std::string> RewriteCollective(const clang::CallExpr& call);
  // A statement that has the group vote on the hoisted arguments, if they may differ.
  std::string Compare(const clang::CallExpr& call, const std::vector<std::string>& numbers);
  std::string Arrive(const clang::CallExpr& call);

  // Hoisting. The first takes the place of Collect, if it returns true. The second gives what to put before a
  // condition.
  bool CollectCountedLoop(const clang::ForStmt& loop, std::vector<Edit>& edits);
  std::string HoistCheck(const Place& place, const Site& site, MemoryAccess access);

  // Joins behind barriers.
  // Takes the place of Collect for a branch of an `if`, or for a function's body.
  void CollectWithJoin(const clang::Stmt& branch, std::vector<Edit>& edits);
  const char* JoinMark() const;
  std::string RewriteReturn(const clang::ReturnStmt& exit);

  // Calls.
  std::string RewriteOwnCall(const clang::CallExpr& call, const std::string& result_region);
  std::optional<std::string> RewriteBuiltinCall(const clang::CallExpr& call);
  std::string RewritePointerBuiltin(const clang::CallExpr& call, const Builtin& builtin);
  std::string RewriteAsyncCopy(const clang::CallExpr& call);
  std::optional<std::string> RewriteImageAccess(const clang::CallExpr& call);
  std::string SamplerMode(const clang::Expr& sampler);
  static std::string CallOf(const clang::CallExpr& call, const std::vector<std::string>& arguments);

  const clang::ASTContext& ast_;
  const Survey& survey_;
  const Preprocessed& input_;
  bool is_cpu_;
  int detectors_;
  Rewritten& result_;
  SourceText source_;
  uint32_t names_ = 0;
  std::map<std::pair<const clang::VarDecl*, std::string>, uint32_t> variable_ids_;
  std::map<const clang::Stmt*, std::string> rewritten_by_origin_;
  WalkedFunctions functions_;
  std::optional<VotePlan> votes_;
  std::optional<Signals> signals_;
  std::optional<TaintFlow> taints_;
  bool has_ghosts_ = false;

  // Of the function in hand.
  const clang::FunctionDecl* function_ = nullptr;
  WalkedFunction* walked_ = nullptr;
  Hoisting* hoisting_ = nullptr;
  std::map<const clang::VarDecl*, std::string> shadows_;
  std::string declarations_;
  uint32_t local_variables_ = 0;
  std::map<const clang::VarDecl*, uint64_t> local_places_;  // In a group's shadow.
  uint64_t local_bytes_ = 0;
  std::map<const void*, std::string> taint_variables_;
  std::map<const clang::Stmt*, std::string> break_flags_;
  std::map<const clang::Stmt*, std::pair<std::string, std::string>> vote_marks_;  // Of the condition and the barrier.
  const clang::Stmt* start_of_loop_ = nullptr;  // Nothing can be put before a declaration there.
  bool keeps_joins_ = false;
};

}  // namespace clsan::rewriter
