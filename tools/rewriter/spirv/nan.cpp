#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "spirv/detectors.h"

namespace clsan::rewriter::spirv {

namespace {

class NanDetector : public Detector {
 public:
  explicit NanDetector(const Workshop& workshop) : shop_(workshop), body_(workshop.survey.body), module_(body_.module) {
    for (const Instruction& one : body_.code) NoteUnseenFloats(one);
  }

  void Begin(Builder& build) override {
    for (const Instruction& parameter : body_.function.parameters) Give(build, parameter.id);
  }

  void Before(Builder& build, const Instruction& one) override {
    if (!one.Is(spv::OpPhi, spv::OpSelect) && HasNanConstant(one)) shop_.Call(build, "give", {shop_.Number(1)});
    if (HasExecutionScope(one) || IsSubGroupFunction(one)) shop_.Call(build, "share");
    for (const Site& site : shop_.survey.SitesOf(one)) {
      if (site.value == 0) continue;
      if (site.origin.may_be_local) shop_.Call(build, "share");
      if (!site.origin.may_be_global || !LanesOf(site.value).are_floats) continue;
      const auto [is_nan, lane] = FindNan(build, site.value);
      const Id further =
          build.Add(shop_.Further(build, site), build.Multiply(lane, site.size / LanesOf(site.value).count));
      shop_.regions.Call(build, "judge_nan", site, site.pointer,
                         {further, shop_.Number(site.origin.Space()), shop_.Number(site.origin.needs_look_up), is_nan});
    }
  }

  void After(Builder& build, const Instruction& one) override {
    if (one.id != 0 && IsGiven(one)) Give(build, one.id);
  }

 private:
  Lanes LanesOf(Id value) const { return Lanes::Of(module_, body_.TypeOf(value).id); }

  // Floats may get into a variable as bytes of another type.
  void NoteUnseenFloats(const Instruction& one) {
    if (one.Is(spv::OpLoad) || body_.IsCast(one) || IsAccessChain(one)) return;
    const bool stores_floats = one.Is(spv::OpStore) && LanesOf(one[1]).are_floats;
    for (size_t i = 0; i < one.operands.size() && !stores_floats; ++i) {
      if (!one.operands[i].is_id || !body_.TypeOf(one[i]).Is(spv::OpTypePointer)) continue;
      filled_unseen_.insert(body_.Trace(one[i]).root);
    }
  }

  bool IsNanConstant(Id id) const {
    const Instruction& constant = module_.Global(id);
    if (constant.Is(spv::OpConstantComposite, spv::OpSpecConstantComposite)) return HasNanConstant(constant);
    if (!constant.Is(spv::OpConstant) || !module_.Global(constant.type).Is(spv::OpTypeFloat)) return false;
    const uint32_t bits = module_.Global(constant.type)[0];
    const uint32_t top = bits == 64 ? constant[1] | (constant[0] != 0) : constant[0] << (32 - bits);
    return (top & 0x7FFFFFFF) > (bits == 64 ? 0x7FF00000U : bits == 32 ? 0x7F800000U : 0x7C000000U);
  }

  bool HasNanConstant(const Instruction& one) const {
    return std::any_of(one.operands.begin(), one.operands.end(),
                       [&](const Operand& operand) { return operand.is_id && IsNanConstant(operand.word); });
  }

  // Whether no arithmetic has made its value.
  bool IsGiven(const Instruction& one) const {
    if (!ContainsFloat(module_, one.type)) return false;
    if (one.Is(spv::OpPhi, spv::OpSelect)) return HasNanConstant(one);
    if (one.Is(spv::OpBitcast) || IsBuiltinCall(module_, one, OpenCLLIB::Nan)) return true;
    const Accesses accesses = Accesses::Of(body_, one);
    if (accesses.list.empty() || accesses.list[0].form == Access::Form::kSecondResult) return !accesses.gap.empty();
    const Id root = body_.Trace(accesses.list[0].pointer).root;
    const bool is_own =
        body_.Definition(root).Is(spv::OpVariable) &&
        (body_.StorageOf(root) == spv::StorageClassFunction || body_.StorageOf(root) == spv::StorageClassWorkgroup);
    return !is_own || filled_unseen_.contains(root);
  }

  // Whether it has one, and the first lane that does.
  std::pair<Id, Id> FindNan(Builder& build, Id value) const {
    const Lanes lanes = LanesOf(value);
    Id any = shop_.Number(0);
    Id first = any;
    const uint32_t undefined = UndefinedLanes(body_, value);
    for (uint32_t lane = lanes.count; lane-- > 0;) {
      if (undefined >> lane & 1) continue;
      const Id is_nan =
          shop_.library.Call(build, "is_nan", {build.Bits(build.Lane(value, lane)), shop_.Number(lanes.size)});
      any = build.Make(spv::OpSelect, module_.IntType(64), {is_nan, shop_.Number(1), any});
      first = build.Make(spv::OpSelect, module_.IntType(64), {is_nan, shop_.Number(lane), first});
    }
    return {any, first};
  }

  // The members of a structure are not looked at.
  void Give(Builder& build, Id value) const {
    if (ContainsFloat(module_, body_.TypeOf(value).id))
      shop_.Call(build, "give", {LanesOf(value).are_floats ? FindNan(build, value).first : shop_.Number(1)});
  }

  const Workshop& shop_;
  Body& body_;
  Module& module_;
  std::set<Id> filled_unseen_;
};

}  // namespace

std::unique_ptr<Detector> MakeNanDetector(const Workshop& workshop) { return std::make_unique<NanDetector>(workshop); }

}  // namespace clsan::rewriter::spirv
