#include "spirv/inliner.h"

#include "refusal.h"
#include "spirv/control_flow.h"
#include "spirv/layout.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr size_t kMostInstructions = 500'000;

class Inliner {
 public:
  Inliner(Module& module, Inlined& result) : module_(module), result_(result), code_(result.function.code) {}

  void InlineKernel(Function& kernel) {
    result_.function.head = kernel.head;
    result_.function.head.id = module_.NewId();
    result_.function.unit = kernel.unit;
    Call call{kernel};
    for (Instruction parameter : kernel.parameters) {
      parameter.id = Rename(call, parameter.id);
      call.arguments.push_back(parameter.id);
      types_[parameter.id] = parameter.type;
      result_.function.parameters.push_back(std::move(parameter));
    }
    StartBlock(module_.NewId());
    Expand(call);
    code_.push_back({spv::OpReturn});
    code_.splice(std::next(code_.begin()), constants_);
    code_.splice(std::next(code_.begin()), variables_);
  }

 private:
  struct Call {
    Function& callee;
    PlaceId place = 0;
    std::vector<Id> arguments{};
    std::unordered_map<Id, Id> ids{};
    std::unordered_map<PlaceId, PlaceId> places{};
  };

  Id Rename(Call& call, Id id) {
    const Id fresh = call.ids[id] = module_.NewId();
    module_.CopyNotes(id, fresh);
    return fresh;
  }

  void StartBlock(Id label) {
    label_ = label;
    code_.push_back({spv::OpLabel, 0, label});
  }

  PlaceId PlaceWithin(Call& call, PlaceId own) {
    if (call.places.contains(own)) return call.places[own];
    Place place = module_.places[own];
    if (place.caller == 0 && place.name.empty()) place.name = module_.NameOf(call.callee.head.id);
    place.caller = place.caller == 0 ? call.place : PlaceWithin(call, place.caller);
    return call.places[own] = module_.AddPlace(std::move(place));
  }

  // A constant expression becomes an instruction, so that nothing else has to know both forms.
  Id Unfold(Id id) {
    const Instruction& constant = module_.Global(id);
    if (!constant.Is(spv::OpSpecConstantOp) || module_.ValueOf(id)) return id;
    if (unfolded_.contains(id)) return unfolded_[id];
    Instruction plain{static_cast<spv::Op>(constant[0]), constant.type, module_.NewId(),
                      Operands(constant.operands.begin() + 1, constant.operands.end())};
    for (Operand& operand : plain.operands) operand.word = operand.is_id ? Unfold(operand.word) : operand.word;
    types_[plain.id] = plain.type;
    return unfolded_[id] = constants_.emplace_back(std::move(plain)).id;
  }

  // Linked units may have different names for one structure.
  Id Cast(Id value, Id type) {
    const Id own = types_.contains(value) ? types_[value] : module_.Global(value).type;
    if (own == type || !module_.IsPointer(type)) return value;
    const Id cast = code_.emplace_back(Instruction{spv::OpBitcast, type, module_.NewId(), {value}}).id;
    types_[cast] = type;
    return cast;
  }

  void Bind(Call& call, const Instruction& parameter, Id argument) {
    argument = Cast(argument, parameter.type);
    if (!module_.IsPassedByValue(parameter.id)) {
      // A kernel is often a wrapper, whose own parameters have no names.
      if (module_.NameOf(argument).empty() && !module_.NameOf(parameter.id).empty())
        module_.declarations[argument] = {.name = module_.NameOf(parameter.id)};
      call.ids[parameter.id] = argument;
      return;
    }
    const Id structure = module_.Global(parameter.type)[1];
    const Id copy = Rename(call, parameter.id);
    std::erase_if(module_.decorations[copy], [](const Instruction& one) { return one[0] != spv::DecorationAlignment; });
    types_[copy] = module_.PointerType(spv::StorageClassFunction, structure);
    variables_.push_back({spv::OpVariable, types_[copy], copy, {Literal(spv::StorageClassFunction)}});
    code_.push_back(
        {spv::OpCopyMemorySized, 0, 0, {copy, argument, module_.Number(SizeOf(module_, structure))}, call.place});
    if (types_[copy] == parameter.type) return;
    call.ids[parameter.id] =
        code_.emplace_back(Instruction{spv::OpPtrCastToGeneric, parameter.type, module_.NewId(), {copy}}).id;
  }

  void InlineCall(const Instruction& site) {
    Call call{module_.functions.at(site[0]), site.place};
    for (size_t i = 0; i < call.callee.parameters.size(); ++i) Bind(call, call.callee.parameters[i], site[i + 1]);
    const Id value = Expand(call);
    if (value != 0) code_.push_back({spv::OpCopyObject, site.type, site.id, {Cast(value, site.type)}});
  }

  Instruction Copy(Call& call, Instruction one) {
    if (one.id != 0) one.id = call.ids[one.id];
    one.place = PlaceWithin(call, one.place);
    for (Operand& operand : one.operands) {
      if (!operand.is_id) continue;
      const auto own = call.ids.find(operand.word);
      operand.word = own == call.ids.end() ? Unfold(operand.word) : own->second;
    }
    return one;
  }

  void Add(Instruction one) {
    if (code_.size() > kMostInstructions)
      throw Refusal(Cat("with its calls inlined, it has more than ", kMostInstructions, " instructions"));
    if (one.Is(spv::OpVariable)) {
      if (one.operands.size() > 1) code_.push_back({spv::OpStore, 0, 0, {one.id, one[1]}, one.place});
      one.operands = {Literal(spv::StorageClassFunction)};
      variables_.push_back(std::move(one));
    } else if (one.Is(spv::OpFunctionCall) && !module_.functions.at(one[0]).code.empty()) {
      InlineCall(one);
    } else {
      code_.push_back(std::move(one));
    }
  }

  // Its first block goes on with the current one. Returns its value, or zero.
  Id Expand(Call& call) {
    const Id function = call.callee.head.id;
    if (!active_.insert(function).second) throw Refusal("it is recursive");
    if (arranged_.insert(function).second) const ControlFlow arranged(call.callee.code);
    result_.units.insert(call.callee.unit);
    for (const Instruction& one : call.callee.code) {
      if (one.id != 0) types_[Rename(call, one.id)] = one.type;
    }
    const Id after = module_.NewId();
    Id block = call.ids[call.callee.code.front().id];
    std::unordered_map<Id, Id> ends;  // A block with calls in it ends under another label.
    std::vector<Position> phis;
    Operands returns;
    for (auto at = std::next(call.callee.code.begin()); at != call.callee.code.end(); ++at) {
      Instruction one = Copy(call, *at);
      if (one.Is(spv::OpLabel)) {
        StartBlock(block = one.id);
      } else if (one.Is(spv::OpReturn, spv::OpReturnValue)) {
        returns.insert(returns.end(), {one.operands.empty() ? 0 : one[0], label_});
        code_.push_back({spv::OpBranch, 0, 0, {after}});
      } else {
        Add(std::move(one));
        if (at->Is(spv::OpPhi)) phis.push_back(std::prev(code_.end()));
      }
      ends[block] = label_;
    }
    for (const Position& phi : phis) {
      for (size_t i = 1; i < phi->operands.size(); i += 2) phi->operands[i] = ends.at((*phi)[i]);
    }
    active_.erase(function);
    return Join(call.callee.head.type, after, std::move(returns));
  }

  Id Join(Id type, Id after, Operands returns) {
    if (returns.size() == 2 && returns[1].word == label_) {
      code_.pop_back();
      return returns[0].word;
    }
    StartBlock(after);
    if (module_.Global(type).Is(spv::OpTypeVoid)) return 0;
    const Id value = code_.emplace_back(Instruction{spv::OpPhi, type, module_.NewId(), std::move(returns)}).id;
    types_[value] = type;
    return value;
  }

  Module& module_;
  Inlined& result_;
  Code& code_;
  Code variables_;
  Code constants_;
  Id label_ = 0;
  std::unordered_map<Id, Id> types_;
  std::unordered_map<Id, Id> unfolded_;
  std::set<Id> active_;
  std::set<Id> arranged_;
};

}  // namespace

Inlined::Inlined(Module& module, Id kernel) { Inliner(module, *this).InlineKernel(module.functions.at(kernel)); }

}  // namespace clsan::rewriter::spirv
