#include "builtins.h"
#include "checks/kernels/fault_buffer_layout.h"
#include "images.h"
#include "model/lowering.h"
#include "types.h"

namespace clsan::rewriter {

Lanes Lowering::OfCall(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  std::vector<Lanes> arguments;
  for (const clang::Expr* argument : call.arguments()) arguments.push_back(Value(*argument));
  is_opaque_ = is_opaque_ || !callee;
  if (!callee) return {};
  if (survey_.IsOwn(*callee)) return Call(*callee, arguments);
  const std::string name = callee->getNameAsString();
  // Some of these do not evaluate their arguments.
  if (name.starts_with("__builtin_"))
    is_opaque_ = is_opaque_ || std::any_of(call.arg_begin(), call.arg_end(),
                                           [&](const clang::Expr* one) { return one->HasSideEffects(ast_); });
  if (!TakeSites(call).empty()) AccessesOfBuiltin(name, call, arguments);
  return OfIntegerBuiltin(name, call, arguments);
}

Lanes Lowering::Call(const clang::FunctionDecl& callee, const std::vector<Lanes>& arguments) {
  const Signature* signature = find_signature_(callee);
  if (!signature || signature->parameters.size() != arguments.size()) {
    Emit(Op::kOpaque, {});
    return {};
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Lanes& variables = signature->parameters[i];
    for (size_t lane = 0; lane < std::min(variables.size(), arguments[i].size()); ++lane) {
      if (variables[lane] != proof::kNoOperand)
        Emit({.op = Op::kPass, .a = arguments[i][lane], .index = variables[lane]});
    }
  }
  Emit({.op = Op::kCall, .index = signature->number});
  Lanes results;
  for (int64_t lane = 0; lane < LaneCount(callee.getReturnType()); ++lane)
    results.push_back(Emit({.op = Op::kResult, .type = LaneType(callee.getReturnType()), .index = lane}));
  return results;
}

Lanes Lowering::OfIntegerBuiltin(const std::string& name, const clang::CallExpr& call,
                                 const std::vector<Lanes>& arguments) {
  const clang::QualType type = call.getType();
  if (LaneCount(type) == 0 || !type->hasIntegerRepresentation()) return {};
  if (Builtin::Named(name).kind == Builtin::Kind::kVectorLoad) return Unknown(type, Op::kLoad, arguments[1][0]);
  if (Builtin::Named(name).kind == Builtin::Kind::kImageAccess ||
      (call.getNumArgs() == 1 && call.getArg(0)->getType()->hasFloatingRepresentation()))
    return Unknown(type, Op::kUnknown);
  if (std::any_of(arguments.begin(), arguments.end(), [](const Lanes& one) { return one.empty(); })) return {};
  if (const auto query = WorkItemQueryNamed(name)) {
    return {Emit({.op = Op::kWorkItem,
                  .type = LaneType(type),
                  .a = arguments.empty() ? Constant(kInt, 0) : arguments[0][0],
                  .index = static_cast<int64_t>(*query)})};
  }
  if (arguments.empty()) return {};
  if (const clang::QualType image = call.getArg(0)->getType(); image->isImageType()) {
    const auto extent = [&](std::string_view axis) {
      return Emit(
          {.op = Op::kImageExtent, .type = LaneType(type), .a = arguments[0][0], .index = CoordinateOf(image, axis)});
    };
    if (name == "get_image_dim" && LaneCount(type) == 2) return {extent("width"), extent("height")};
    for (const char* axis : {"width", "height", "depth", "array_size"}) {
      if (name == std::string("get_image_") + axis) return {extent(axis)};
    }
    return {};
  }
  if (name == "select" && arguments.size() == 3 && !type->isVectorType())
    return Choose(
        arguments[2][0], type, [&] { return arguments[1]; }, [&] { return arguments[0]; });
  if (name.starts_with("shuffle")) return {};  // Its lanes come from other lanes.
  Lanes results;
  for (size_t lane = 0; lane < LaneCount(type); ++lane) {
    Lanes operands;
    for (const Lanes& argument : arguments) operands.push_back(argument[std::min(lane, argument.size() - 1)]);
    results.push_back(LaneOfBuiltin(name, LaneType(type), operands));
  }
  return results;
}

proof::Operand Lowering::LaneOfBuiltin(std::string_view name, proof::Type type, const Lanes& operands) {
  const size_t count = operands.size();
  const Operand first = operands[0];
  const auto unknown = [&] {
    Operand value = proof::kNoOperand;
    for (const Operand operand : operands) value = Emit(Op::kUnknown, type, value, operand);
    return value;
  };
  if (name.starts_with("convert_") && name.find("_sat") == std::string_view::npos) return Convert(first, type);
  if (name == "abs" && TypeOf(first).bits < kLong.bits) {
    const Operand wide = Convert(first, kLong);
    return Convert(Emit(Op::kMax, kLong, wide, Emit(Op::kSubtract, kLong, Constant(kLong, 0), wide)), type);
  }
  if (std::any_of(operands.begin(), operands.end(), [&](Operand one) { return TypeOf(one) != type; })) return unknown();
  if ((name == "min" || name == "max") && count == 2)
    return Emit(name == "min" ? Op::kMin : Op::kMax, type, first, operands[1]);
  if (name == "mul24" && count == 2) return Emit(Op::kMultiply24, type, first, operands[1]);
  if (name == "mad24" && count == 3)
    return Emit(Op::kAdd, type, Emit(Op::kMultiply24, type, first, operands[1]), operands[2]);
  if (name != "clamp" || count != 3) return unknown();
  // With its limits the wrong way round it may give anything.
  const Operand clamped = Emit(Op::kMin, type, Emit(Op::kMax, type, first, operands[1]), operands[2]);
  return Choose(
      Emit(Op::kLess, kInt, operands[2], operands[1]), ast_.getIntTypeForBitwidth(type.bits, type.is_signed),
      [] { return Lanes(); }, [&] { return Lanes{clamped}; })[0];
}

void Lowering::AccessesOfBuiltin(const std::string& name, const clang::CallExpr& call,
                                 const std::vector<Lanes>& arguments) {
  const Builtin builtin = Builtin::Named(name);
  if (builtin.kind == Builtin::Kind::kImageAccess) return AccessOfImage(call, arguments);
  if (builtin.kind == Builtin::Kind::kAsyncCopy) return AccessesOfCopy(call, arguments);
  const bool is_vector = builtin.kind == Builtin::Kind::kVectorLoad || builtin.kind == Builtin::Kind::kVectorStore;
  const bool compares = name.find("cmpxchg") != std::string::npos || name.find("compare_exchange") != std::string::npos;
  const proof::Coverage coverage = builtin.kind != Builtin::Kind::kAtomic ? proof::Coverage::kEveryByte
                                   : compares                             ? proof::Coverage::kComparingExchange
                                                                          : proof::Coverage::kAtomic;
  auto site = TakeSites(call).begin();
  for (unsigned i = 0; i < call.getNumArgs(); ++i) {
    const clang::QualType type = call.getArg(i)->getType();
    if (!type->isPointerType()) continue;
    const Operand base = arguments[i][0];
    const Operand address =
        is_vector ? Offset(base, arguments[i - 1][0], site->size / builtin.lanes * builtin.stride) : base;
    Access(*site++, address, base, SpaceBehind(Unconverted(*call.getArg(i)).getType()) == kGlobalSpace, coverage);
  }
}

// The first element and the last stand for all.
void Lowering::AccessesOfCopy(const clang::CallExpr& call, const std::vector<Lanes>& arguments) {
  const auto small = [&](Operand number) {
    constexpr int64_t kBeyondAnyObject = int64_t{1} << 40;
    return Convert(Emit(Op::kMin, kUlong, Convert(number, kUlong), Constant(kUlong, kBeyondAnyObject)), kLong);
  };
  If(arguments[2][0], [&] {
    for (const unsigned end : {0, 1}) {
      const Site& site = TakeSites(call)[end];
      const bool is_global = SpaceBehind(Unconverted(*call.getArg(end)).getType()) == kGlobalSpace;
      Operand last = Emit(Op::kSubtract, kLong, small(arguments[2][0]), Constant(kLong, 1));
      if (is_global && call.getNumArgs() == 5) last = Emit(Op::kMultiply, kLong, last, small(arguments[3][0]));
      const Operand base = arguments[end][0];
      for (const Operand address :
           {base, Offset(base, Emit(Op::kMultiply, kLong, last, Constant(kLong, site.size)), 1)})
        Access(site, address, base, is_global, proof::Coverage::kSomeBytes);
    }
  });
}

void Lowering::AccessOfImage(const clang::CallExpr& call, const std::vector<Lanes>& arguments) {
  const ImageCall parts = *ImageCall::Of(call);
  const Site& site = TakeSites(call)[0];
  const auto touch = [&](Operand coordinate, int64_t axis) {
    Emit({.op = Op::kPixel,
          .mode = static_cast<uint8_t>(site.mode),
          .a = arguments[0][0],
          .b = coordinate,
          .index = site.number,
          .number = axis});
  };
  touch(proof::kNoOperand, 0);
  const Operand unaddressed = Constant(kInt, __clsan_sampler_has_no_addressing);
  If(parts.sampler ? Emit(Op::kAnd, kInt, arguments[1][0], unaddressed) : unaddressed, [&] {
    const Lanes& coordinates = arguments[parts.sampler ? 2 : 1];
    for (size_t axis = 0; axis < parts.axes.size(); ++axis)
      touch(axis < coordinates.size() ? coordinates[axis] : Emit(Op::kUndefined, kInt), static_cast<int64_t>(axis));
  });
}

Lanes Lowering::OfSampler(const clang::Expr& sampler) {
  const SamplerSource source = SamplerSource::Of(ast_, sampler);
  if (variables_.contains(source.parameter)) return Get(variables_[source.parameter]);
  return source.mode ? Lanes{Constant(kInt, *source.mode)} : Lanes();
}

}  // namespace clsan::rewriter
