#include "spirv/repairs.h"

#include <algorithm>

#include "spirv/control_flow.h"

namespace clsan::rewriter::spirv {

namespace {

// See walk/joins.cpp. Here it is each edge to a join of paths that may have passed different barriers.
void KeepJoinsApart(Body& body) {
  const ControlFlow flow(body.code);
  std::vector<size_t> barriers_before = {0};
  for (const ControlFlow::Block& block : flow.blocks)
    barriers_before.push_back(barriers_before.back() + std::count_if(block.label, block.terminator, HasExecutionScope));
  for (size_t join = 1; join < flow.blocks.size(); ++join) {
    const ControlFlow::Block& block = flow.blocks[join];
    if (barriers_before[join] == barriers_before[block.dominator + 1]) continue;
    for (const size_t from : block.predecessors) {
      Builder(body, flow.blocks[from].terminator)
          .Do(spv::OpStore, {body.AddVariable(body.module.IntType(32)), body.module.Number(0, 32),
                             Literal(spv::MemoryAccessVolatileMask)});
    }
  }
}

// Translators choose between vectors by one condition even in versions that need one for each lane.
void RepairSelects(Body& body) {
  for (auto at = body.code.begin(); at != body.code.end(); ++at) {
    const uint32_t lanes = at->Is(spv::OpSelect) ? Lanes::Of(body.module, at->type).count : 1;
    if (lanes == 1 || !body.TypeOf((*at)[0]).Is(spv::OpTypeBool)) continue;
    const Id conditions = body.module.Type(spv::OpTypeVector, {body.TypeOf((*at)[0]).id, Literal(lanes)});
    at->operands[0] = Builder(body, at).Make(spv::OpCompositeConstruct, conditions, Operands(lanes, (*at)[0]));
  }
}

// The copy writes its fault buffer, takes its pointers' addresses, and must not trust them.
void DropPromises(Body& body) {
  body.function.head.operands[0].word &= spv::FunctionControlDontInlineMask | spv::FunctionControlOptNoneINTELMask;
  for (const Instruction& parameter : body.function.parameters) {
    std::erase_if(body.module.decorations[parameter.id], [](const Instruction& one) {
      return one[0] == spv::DecorationMaxByteOffset || one[0] == spv::DecorationConstant ||
             (one[0] == spv::DecorationFuncParamAttr && one[1] == spv::FunctionParameterAttributeNoCapture);
    });
  }
}

// For the profile's stale_global_ids.
void ComputeGlobalIds(const Survey& survey, const Library& library) {
  Body& body = survey.body;
  for (auto at = body.code.begin(); at != body.code.end(); ++at) {
    if (!at->Is(spv::OpLoad) || survey.BuiltInBehind((*at)[0]) != spv::BuiltInGlobalInvocationId) continue;
    const Lanes lanes = Lanes::Of(body.module, at->type);
    const std::optional<int64_t> offset = body.Trace((*at)[0]).offset;
    if (!offset || lanes.size != sizeof(uint64_t)) continue;
    Builder build(body, at);
    at->op = lanes.count == 1 ? spv::OpCopyObject : spv::OpCompositeConstruct;
    at->operands.clear();
    for (uint32_t lane = 0; lane < lanes.count; ++lane)
      at->operands.emplace_back(library.Call(build, "global_id", {body.module.Number(*offset / lanes.size + lane)}));
  }
}

}  // namespace

void Repair(const Survey& survey, const Library& library, const RewriteRequest& request) {
  DropPromises(survey.body);
  RepairSelects(survey.body);
  if (request.is_cpu) KeepJoinsApart(survey.body);
  if (request.computes_global_ids) ComputeGlobalIds(survey, library);
}

}  // namespace clsan::rewriter::spirv
