// What the detectors note of each access, and what a kernel needs for that.

#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "value_layout.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

using clang::LangAS;

bool HasShadowParameters(const clang::ParmVarDecl& parameter) {
  return parameter.getType()->isPointerType() && SpaceBehind(parameter.getType()) != kLocalSpace;
}

std::string Acquire(Signals::Reach reach) {
  return reach == Signals::kNone ? "" : Cat("__clsan->__acquired |= ", int{reach}, "; ");
}

}  // namespace

std::string AccessWalk::ShadowParameters(const clang::FunctionDecl& kernel) const {
  if (!Detects(__clsan_detects_with_shadows)) return "";
  std::string added =
      ", ulong4 __clsan_layout, uint __clsan_watchers, __global ulong* __clsan_cells, __CLSAN_GROUP_SPACE ulong* "
      "__clsan_shadows";
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    if (HasShadowParameters(*parameter))
      added += Cat(", ulong4 __watched", RegionParameter(*parameter), ", __global uchar* __undefined",
                   RegionParameter(*parameter));
  }
  return added;
}

// A kernel that is called has no shadows.
std::string AccessWalk::ShadowArguments(const clang::FunctionDecl& kernel) const {
  if (!Detects(__clsan_detects_with_shadows)) return "";
  std::string added = ", (ulong4)0, 0, 0, 0";
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    if (HasShadowParameters(*parameter)) added += ", (ulong4)(0, 0, 0, ~0UL), 0";
  }
  return added;
}

std::string AccessWalk::StartDetectors(const clang::FunctionDecl& kernel, KernelDescription& description) {
  if (detectors_ == 0) return "";
  std::string steps = "__clsan_begin(__clsan);\n";
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    if (parameter->getIdentifier()) steps += NoteGivenNan(parameter->getType(), parameter->getNameAsString());
  }
  if (!Detects(__clsan_detects_with_shadows)) return steps;
  description.local_bytes = local_bytes_;
  description.has_votes = votes_ && votes_->LeadsToVotes(kernel);
  description.has_group_shadow =
      local_bytes_ > 0 || description.has_votes ||
      llvm::any_of(description.parameters, [](const BoundedParameter& one) { return one.is_local; });
  if (description.has_group_shadow)
    steps +=
        "\n#if __CLSAN_HAS_GROUP_SHADOWS\n__clsan_clear_group_shadow(__clsan, __clsan_layout, __clsan_watchers, "
        "__clsan_shadows);\n"
        "barrier(__CLSAN_GROUP_FENCE);\n#endif\n";
  if (!votes_) return steps;
  description.unvoted = Votes()->obstacle;
  return Cat(steps, "__clsan_begin_races(__clsan, __clsan_watchers, __clsan_cells, ",
             signals_->In(kernel.getBody()) != Signals::kNone,
             ", (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2));\n");
}

WatchedAccess AccessWalk::Watch(const Site& site, MemoryAccess access, LangAS space, Deed deed, std::vector<Run> runs,
                                int64_t grain) {
  const bool is_global = space == LangAS::opencl_global || space == LangAS::opencl_constant;
  access.space = is_global ? kGlobalSpace : space == LangAS::opencl_local ? kLocalSpace : kOtherSpace;
  if (!is_global) access.base += Disguise();
  grain |= __clsan_largest_granule;
  for (const Run& run : runs) grain |= run.at | run.size;
  WatchedAccess watched{.access = std::move(access), .deed = deed, .granule = grain & -grain, .runs = std::move(runs)};
  watched.may_give_nan = is_global || space == LangAS::opencl_generic || survey_.fills_floats_unseen;
  if (detectors_ == 0 || space == LangAS::opencl_private || space == LangAS::Default) return watched;
  watched.checks = SwitchOf(site);
  AccessSite& described = result_.sites[site.number];
  described.deed = deed;
  described.size = watched.runs.empty() ? site.size : watched.runs[0].size;
  described.granule = watched.granule;
  described.may_be_global = watched.access.space != kLocalSpace;
  described.may_be_local = watched.access.space != kGlobalSpace;
  return watched;
}

void AccessWalk::WatchPlace(const clang::Expr& lvalue, const Place& place, const Site* site, Guarded& guarded,
                            int mode) {
  if (detectors_ == 0) return;
  if (HasTaint(place.variable)) guarded.tainted = place.variable;
  std::vector<Run> runs = RunsOf(ast_, lvalue, place);
  if (!site) {
    guarded.watched.runs = std::move(runs);
    guarded.watched.may_give_nan =
        !place.variable->hasLocalStorage() || (survey_.fills_floats_unseen && !place.steps.empty());
    return;
  }
  int64_t grain = place.offset | (place.pointer ? site->alignment : 0);
  for (const Place::Step& step : place.steps) grain |= step.stride;
  // A vector that is not on a boundary of its own size is stored lane by lane.
  const LaneShape lanes = LaneShape::Of(ast_, lvalue.getType());
  if (runs.size() != 1 ||
      (grain | runs[0].at) % std::min<int64_t>(llvm::PowerOf2Ceil(runs[0].size), __clsan_largest_granule) != 0)
    grain |= lanes.size;
  guarded.is_flag = signals_ && signals_->IsFlag(lvalue);
  const Deed deed = guarded.is_flag          ? Deed::kAtomic
                    : mode == __clsan_reads  ? Deed::kLoad
                    : mode == __clsan_writes ? Deed::kStore
                                             : Deed::kUpdate;
  const clang::QualType object =
      place.variable ? place.variable->getType() : place.pointer->getType()->getPointeeType();
  guarded.watched = Watch(*site, guarded.watched.access, object.getAddressSpace(), deed, std::move(runs), grain);
  AccessSite& described = result_.sites[site->number];
  described.may_store_nan = (mode & __clsan_writes) && described.may_be_global && ContainsFloat(lvalue.getType());
}

void AccessWalk::SetValue(WatchedAccess& watched, clang::QualType type, const std::string& value) const {
  std::optional<std::vector<Scalar>> scalars = ScalarsOf(ast_, type, value);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  watched.is_structure = record;
  watched.has_more_scalars = (!scalars || (record && record->isUnion())) && ContainsFloat(type);
  watched.scalars = std::move(scalars).value_or(std::vector<Scalar>());
  for (Scalar& scalar : watched.scalars) {
    const auto run = llvm::find_if(watched.runs, [&](const Run& one) { return scalar.at < one.in_value + one.size; });
    if (run != watched.runs.end()) scalar.at += run->at - run->in_value;
  }
}

std::string AccessWalk::AskDetectors(const std::function<std::string(const Emitter&)>& ask) const {
  std::string statements;
  for (const Emitter* emitter : Detectors(detectors_)) statements += ask(*emitter);
  return statements;
}

std::string AccessWalk::Loaded(Guarded guarded, clang::QualType type, const std::string& value,
                               const std::string& taint) {
  if (detectors_ == 0) return "";
  WatchedAccess& load = guarded.watched;
  SetValue(load, type, value);
  load.taint = taint;
  std::string statements = AskDetectors([&](const Emitter& emitter) { return emitter.Loaded(load); });
  for (const Run& run : guarded.tainted && !taint.empty() ? load.runs : std::vector<Run>()) {
    statements += Cat(taint, " = __clsan_either(", taint, ", __clsan_part(", TaintVariable(guarded.tainted), ", ",
                      load.Part(run.at, run.size).offset, ", ", run.size, ", ", run.in_value, ")); ");
  }
  return statements + Acquire(guarded.is_flag && votes_ ? Signals::kDevice : Signals::kNone);
}

std::string AccessWalk::Storing(Guarded guarded, clang::QualType type, const std::string& value,
                                const std::string& taint) {
  if (detectors_ == 0) return "";
  WatchedAccess& store = guarded.watched;
  SetValue(store, type, value);
  store.taint = taint;
  // It is not known which lane, so all count as defined.
  if (store.runs.empty()) {
    if (guarded.tainted) return Cat(TaintVariable(guarded.tainted), " = __CLSAN_CLEAN; ");
    store = {.access = store.access, .checks = store.checks, .runs = {{0, store.access.size, 0}}};
    return taints_ ? Detectors(__clsan_detects_uninitialized)[0]->Storing(store) : "";
  }
  if (!guarded.tainted) return AskDetectors([&](const Emitter& emitter) { return emitter.Storing(store); });
  const std::string whole = TaintVariable(guarded.tainted);
  const std::string stored = NewName();
  std::string statements = Cat("__clsan_taint ", stored, " = ", taint.empty() ? "__CLSAN_CLEAN" : taint, "; ");
  for (const Run& run : store.runs) {
    const std::string at = store.Part(run.at, run.size).offset;
    statements += Cat(whole, " = __clsan_either(__clsan_part(", stored, ", ", run.in_value, ", ", run.size, ", ", at,
                      "), __clsan_without(", whole, ", ", at, ", ", run.size, ")); ");
  }
  return statements;
}

std::pair<std::string, std::string> AccessWalk::WatchBuiltin(const clang::CallExpr& call, const Builtin& builtin,
                                                             const Site& site, const MemoryAccess& access,
                                                             unsigned pointer, const std::string& value) {
  using Kind = Builtin::Kind;
  if (detectors_ == 0) return {};
  const bool is_atomic = builtin.kind == Kind::kAtomic && pointer == 0;
  const Deed deed = is_atomic                            ? Deed::kAtomic
                    : builtin.kind == Kind::kVectorLoad  ? Deed::kLoad
                    : builtin.kind == Kind::kVectorStore ? Deed::kStore
                                                         : Deed::kUpdate;
  const int64_t element = site.size / builtin.lanes;
  WatchedAccess watched =
      Watch(site, access, Unconverted(*call.getArg(pointer)).getType()->getPointeeType().getAddressSpace(), deed,
            {{0, site.size, 0}}, element);
  if (is_atomic) return WatchAtomic(call, watched);
  const auto storing = [&](const Emitter& emitter) { return emitter.Storing(watched); };
  if (deed == Deed::kUpdate) return {AskDetectors(storing), ""};

  const clang::QualType type = deed == Deed::kLoad ? call.getType() : call.getArg(0)->getType();
  const int64_t lane = LaneShape::Of(ast_, type).size;  // Wider than the element, for a half.
  watched.scalars = *ScalarsOf(ast_, type, value);
  for (Scalar& scalar : watched.scalars) scalar = {scalar.bits, scalar.at / lane * element, element, scalar.float_size};
  const auto resized = [&](const std::string& taint, int64_t from, int64_t to) {
    return taint.empty() || from == to ? taint
                                       : Cat("__clsan_resized(", taint, ", ", builtin.lanes, ", ", from, ", ", to, ")");
  };
  if (deed == Deed::kStore) {
    result_.sites[site.number].may_store_nan = result_.sites[site.number].may_be_global && ContainsFloat(type);
    watched.taint = resized(TaintOf(*call.getArg(0)), lane, element);
    return {AskDetectors(storing), ""};
  }
  watched.taint = TaintVariableFor(call);
  return {"", Cat(AskDetectors([&](const Emitter& emitter) { return emitter.Loaded(watched); }),
                  watched.taint.empty() ? "" : Cat(watched.taint, " = ", resized(watched.taint, element, lane), "; "))};
}

std::pair<std::string, std::string> AccessWalk::WatchAtomic(const clang::CallExpr& call, WatchedAccess watched) {
  const std::string name = call.getDirectCallee()->getNameAsString();
  const auto is_any = [&](std::initializer_list<const char*> parts) {
    return llvm::any_of(parts, [&](const char* part) { return name.find(part) != std::string::npos; });
  };
  const std::string acquire = Acquire(!votes_ || !signals_->IsUsed(call)    ? Signals::kNone
                                      : watched.access.space == kLocalSpace ? Signals::kGroup
                                                                            : Signals::kDevice);
  // A lock may be given up by a plain store, which another's attempt to take it does not race with.
  std::string before = is_any({"xchg", "exchange", "test_and_set"}) ? acquire : "";
  // Masks may fill a word bit by bit, and an exchange replaces it.
  const bool computes = is_any({"_add", "_sub", "_inc", "_dec", "_min", "_max", "_xor"});
  const bool only_loads = watched.access.mode == __clsan_reads;
  if (taints_ && (computes || only_loads) && !(watched.taint = TaintVariableFor(call)).empty()) {
    before += Detectors(__clsan_detects_uninitialized)[0]->Loaded(watched);
    const std::string operand = computes && call.getNumArgs() > 1 ? TaintOf(*call.getArg(1)) : "";
    if (computes)
      watched.taint = Cat("__clsan_computed(",
                          operand.empty() ? watched.taint : Cat("__clsan_either(", watched.taint, ", ", operand, ")"),
                          ", ", watched.access.size, ")");
  }
  if (only_loads) watched.taint.clear();
  return {
      before + AskDetectors([&](const Emitter& emitter) {
        return only_loads ? emitter.Loaded(watched) : emitter.Storing(watched);
      }),
      Cat(acquire,
          Detects(__clsan_detects_nan) && ContainsFloat(call.getType()) ? "__clsan->__was_given_nan = true; " : "")};
}

}  // namespace clsan::rewriter
