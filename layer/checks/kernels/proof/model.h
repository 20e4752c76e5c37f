#pragma once

#include <cstdint>
#include <vector>

// What the rewriter exports of a function for the prover: the integers and pointers that lead to its accesses, with the
// loops and guards round them. All else is left out.
namespace clsan::proof {

// A pointer is a signed offset, of an address's width, into an object.
struct Type {
  bool operator==(const Type&) const = default;

  uint8_t bits = 0;
  bool is_signed = false;
};

// An operand is the place of the instruction that gave it.
using Operand = int32_t;
inline constexpr Operand kNoOperand = -1;

enum class WorkItemQuery : uint8_t {
  kGlobalId,
  kGlobalSize,
  kGlobalOffset,
  kDimensions,
  // These depend on how the range is divided.
  kLocalId,
  kLocalSize,
  kEnqueuedLocalSize,
  kGroupId,
  kGroupCount,
};

enum class Op : uint8_t {
  kUnknown,    // Any one value of its type, if a and b are absent or defined.
  kUndefined,  // Not even that: a guard says nothing of it.
  kLoad,       // From the object that the pointer a is in.
  kConstant,   // `number`
  kNull,
  kScalarArgument,  // The bytes at offset `number` of the argument `index`. For a sampler, its mode.
  kObjectArgument,  // The pointer or image that is the argument `index`.
  kVariableObject,  // The start of a variable of `number` bytes.
  kWorkItem,        // The WorkItemQuery `index`, for the dimension a.
  kImageExtent,     // Of the image a, along the axis `index`.
  kGet,             // The variable `index`.
  kResult,          // Of the last call: the callee's variable `index`.

  kConvert,
  kOffset,  // The pointer a, plus b times `number`.
  kAdd,
  kSubtract,
  kMultiply,
  kMultiply24,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kAnd,
  kOr,
  kXor,
  kMin,
  kMax,
  kLess,
  kEqual,

  kSet,     // The variable `index` to a.
  kPass,    // The same, for a variable of the next call's callee.
  kCall,    // The function `index`.
  kAccess,  // At the site `index`, `number` bytes at the pointer a, which was reached from the pointer b.
  kPixel,   // At the site `index`, the image a. Unless it is absent, b must lie within it along the axis `number`.
  kUnseen,  // Memory may be used in a way that has no site.
  kOpaque,  // The function cannot be modelled.

  // These three reach up to the instruction `index`.
  kIf,  // If a is not zero, up to the instruction `number`; else from there on.
  kBlock,
  kLoop,   // It repeats until something leaves it.
  kLeave,  // The block at `index`.
};

enum class Coverage : uint8_t {
  kSomeBytes,
  kFirstByte,  // And others, but not padding.
  kEveryByte,
  kAtomic,
  kComparingExchange,  // It may not write.
};

struct Instruction {
  bool operator==(const Instruction&) const = default;

  Op op = Op::kUnknown;
  Type type{};
  // Of an access.
  uint8_t mode = 0;
  uint16_t alignment = 1;
  bool is_global = false;
  Coverage coverage = Coverage::kSomeBytes;

  Operand a = kNoOperand;
  Operand b = kNoOperand;
  int64_t index = 0;
  int64_t number = 0;
};

struct Function {
  std::vector<Instruction> code{};
  std::vector<Type> variables{};  // Its results come first, and then its parameters.
};

using Model = std::vector<Function>;

}  // namespace clsan::proof
