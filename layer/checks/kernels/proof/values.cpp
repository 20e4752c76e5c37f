#include <cstring>

#include "checks/kernels/proof/interpreter.h"

namespace clsan::proof {

void Interpreter::DescribeAxis(size_t dimension, bool sees_groups) {
  Axis& axis = axes_[dimension];
  const Int offset = range_.offset[dimension];
  const Int size = range_.global[dimension];
  const bool is_given = std::count(range_.local.begin(), range_.local.begin() + range_.dimensions, 0) == 0;
  const Int local = is_given && dimension < range_.dimensions ? range_.local[dimension] : size == 1 ? 1 : 0;
  if (sees_groups && local == 0) {
    // The driver may pick any size, and with some even leave a smaller last group.
    axis.enqueued_local_size = arithmetic_.Any({1, std::max<Int>(size, INT32_MAX)});
    axis.local_size = arithmetic_.Any({1, size});
    axis.group_count = arithmetic_.Any({1, size});
    axis.local_id = arithmetic_.Any({0, size - 1});
    solver_.Define(axis.local_id - axis.local_size + 1);
    axis.group_id = arithmetic_.Any({0, size - 1});
    solver_.Define(axis.group_id - axis.group_count + 1);
  } else if (sees_groups) {
    axis.enqueued_local_size = local;
    axis.group_count = CeilDivide(size, local);
    axis.local_size = arithmetic_.Any({size % local == 0 ? local : size % local, std::min(local, size)});
    axis.group_id = arithmetic_.Any({0, axis.group_count.constant - 1});
    axis.local_id = arithmetic_.Any({0, std::min(local, size) - 1});
    if (size % local != 0 && !axis.local_id.terms.empty()) {
      solver_.Define(axis.local_id - axis.local_size + 1);
      solver_.Define(axis.group_id * local + axis.local_id - (size - 1));
    }
  }
  if (scope_ == Scope::kFirstWorkItem) {
    axis.local_id = axis.group_id = 0;
    axis.global_id = offset;
    if (local != 0) axis.local_size = std::min(local, size);
    return;
  }
  axis.global_id = arithmetic_.Any({offset, offset + size - 1});
  if (axis.global_id.terms.empty()) return;
  solver_[axis.global_id.terms[0].symbol].is_dense = true;
  if (!sees_groups || local == 0) return;
  const Linear difference = axis.global_id - axis.group_id * local - axis.local_id - offset;
  solver_.Define(difference);
  solver_.Define(-difference);
}

Value Interpreter::WorkItem(WorkItemQuery query, const Linear& dimension, Type type) {
  if (scope_ == Scope::kAnyRange) return arithmetic_.Any(Interval::Of(type));
  if (query == WorkItemQuery::kDimensions) return Linear(range_.dimensions);
  // Drivers differ in what they give past the third.
  if (!dimension.terms.empty() || dimension.constant >= std::ssize(axes_)) return arithmetic_.Any(Interval::Of(type));
  const auto place = static_cast<size_t>(dimension.constant);
  const Axis& axis = axes_[place];
  switch (query) {
    case WorkItemQuery::kGlobalId:
      return axis.global_id;
    case WorkItemQuery::kGlobalSize:
      return Linear(range_.global[place]);
    case WorkItemQuery::kGlobalOffset:
      return Linear(range_.offset[place]);
    case WorkItemQuery::kLocalId:
      return axis.local_id;
    case WorkItemQuery::kLocalSize:
      return axis.local_size;
    case WorkItemQuery::kEnqueuedLocalSize:
      return axis.enqueued_local_size;
    case WorkItemQuery::kGroupId:
      return axis.group_id;
    default:
      return axis.group_count;
  }
}

Value Interpreter::Scalar(const Instruction& instruction) {
  const std::string_view bytes = arguments_[instruction.index].bytes;
  const size_t size = instruction.type.bits / 8;
  if (instruction.number + size > bytes.size()) return arithmetic_.Any(Interval::Of(instruction.type));
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + instruction.number, size);
  return Linear(bits);
}

// Zero just if the value is. Empty if that is not known.
std::optional<Linear> Interpreter::Truth(const Value& value, Type type, const Path& path) {
  if (!value.is_defined) return std::nullopt;
  if (value.object == Value::kNumber) return arithmetic_.Exact(value.form, type, path);
  if (value.object == Value::kNull) return value.form == Linear() ? std::optional(value.form) : std::nullopt;
  // Outside global memory, zero can be an address.
  const ArgumentFacts object = ObjectOf(value);
  return !object.is_local && object.alignment > 1 && solver_.IsWithin(value.form, {0, object.size}, path)
             ? std::optional<Linear>(1)
             : std::nullopt;
}

Value Interpreter::CompareAny(const Frame& frame, const Instruction& instruction, const Path& path) {
  const Value& left = frame.operands[instruction.a];
  const Value& right = frame.operands[instruction.b];
  const Type types[] = {frame.function.code[instruction.a].type, frame.function.code[instruction.b].type};
  if (!left.is_defined || !right.is_defined) return {};
  const Linear a = arithmetic_.Exact(left.form, types[0], path);
  const Linear b = arithmetic_.Exact(right.form, types[1], path);
  if (left.object == Value::kNumber && right.object == Value::kNumber)
    return arithmetic_.Compare(instruction.op, a, b, path);
  if (instruction.op == Op::kEqual && b == Linear() &&
      (right.object == Value::kNull || right.object == Value::kNumber)) {
    if (const std::optional<Linear> truth = Truth(left, types[0], path)) return Linear(1) - *truth;
  }
  // Two arguments may be one buffer, two variables look alike here, and an address far from its object may wrap.
  const Interval near = NearOffsets(types[0]);
  if (left.object >= 0 && left.object == right.object && solver_.IsWithin(a, near, path) &&
      solver_.IsWithin(b, near, path))
    return arithmetic_.Compare(instruction.op, a, b, path);
  return arithmetic_.Any({0, 1});
}

Value Interpreter::Evaluate(const Frame& frame, const Instruction& instruction, const State& state) {
  const Path& path = state.path;
  const Type type = instruction.type;
  switch (instruction.op) {
    case Op::kUnknown:
      for (const Operand operand : {instruction.a, instruction.b}) {
        if (operand != kNoOperand && !frame.operands[operand].is_defined) return {};
      }
      return arithmetic_.Any(Interval::Of(type));
    case Op::kUndefined:
      return {};
    case Op::kConstant:
      return Linear(instruction.number);
    case Op::kNull:
      return {0, Value::kNull};
    case Op::kScalarArgument:
      return Scalar(instruction);
    case Op::kObjectArgument: {
      const ArgumentFacts& argument = arguments_[instruction.index];
      if (argument.kind == ArgumentFacts::Kind::kNull) return {0, Value::kNull};
      return argument.kind == ArgumentFacts::Kind::kObject ? Value(argument.offset, instruction.index) : Value();
    }
    case Op::kVariableObject:
      return {0, Value::VariableOfSize(instruction.number)};
    case Op::kGet:
      return state.variables[instruction.index];
    case Op::kResult:
      return frame.results[instruction.index];
    case Op::kLess:
    case Op::kEqual:
      return CompareAny(frame, instruction, path);
    default:
      break;
  }
  const Value& operand = frame.operands[instruction.a];
  const Type operand_type = frame.function.code[instruction.a].type;
  switch (instruction.op) {
    case Op::kLoad:
      if (!operand.is_defined || operand.object < 0 || written_[operand.object]) return {};
      loaded_[operand.object] = true;
      return arithmetic_.Any(Interval::Of(type));
    case Op::kWorkItem:
      if (!operand.is_defined) return {};
      return WorkItem(static_cast<WorkItemQuery>(instruction.index),
                      arithmetic_.Exact(operand.form, {operand_type.bits, false}, path), type);
    case Op::kImageExtent: {
      const size_t extent = ObjectOf(operand).extent[instruction.index];
      return extent != 0 ? Linear(extent) : arithmetic_.Any(Interval::Of(type));
    }
    case Op::kConvert:
      return arithmetic_.Convert(operand, operand_type, type, path);
    case Op::kOffset: {
      const Value& count = frame.operands[instruction.b];
      if (!operand.is_defined || operand.object == Value::kNumber || !count.is_defined ||
          count.object != Value::kNumber)
        return {};
      return {operand.form.Plus(arithmetic_.Exact(count.form, type, path), instruction.number), operand.object};
    }
    default:
      return arithmetic_.Apply(instruction.op, type, operand, frame.operands[instruction.b], path);
  }
}

}  // namespace clsan::proof
