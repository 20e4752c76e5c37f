#pragma once

#include <unordered_map>

#include "checks/kernels/proof/solver.h"

// OpenCL C's integer operators, on values that are known only in part.
namespace clsan::proof {

struct Value {
  // What a pointer points into: an argument by its index, or one of these.
  static constexpr int64_t kNumber = -1;
  static constexpr int64_t kNull = -2;
  static int64_t VariableOfSize(int64_t size) { return kNull - size; }

  Value() = default;
  Value(Linear form, int64_t object = kNumber)
      : form(std::move(form)), object(object), is_defined(!this->form.is_too_large) {}
  bool operator==(const Value&) const = default;

  // Equal to the value only modulo its type's range, so that `(int)(id - 1)` loses nothing. Exact gives the value
  // itself.
  Linear form;
  int64_t object = kNumber;
  // Not after a signed overflow, where the compiler may drop the very test that seems to guard it. Nor for a pointer
  // into an unknown object.
  bool is_defined = false;
};

// Offsets that cannot make an address wrap.
inline Interval NearOffsets(Type type) { return {0, Int{1} << (type.bits - 2)}; }

class Arithmetic {
 public:
  explicit Arithmetic(Solver& solver) : solver_(solver) {}

  // A new multiple of `alignment`.
  Linear Any(const Interval& range, int64_t alignment = 1);
  Linear Exact(const Linear& form, Type type, const Path& path);

  Value Convert(const Value& value, Type from, Type to, const Path& path);
  // `type` is that of the operands.
  Value Apply(Op op, Type type, const Value& left, const Value& right, const Path& path);
  Value Compare(Op op, const Linear& left, const Linear& right, const Path& path);
  // One value for all of them. Their values are exact.
  Linear Merge(std::vector<Alternative> alternatives, const Fact* common);

 private:
  struct Remembered {
    Op op;
    Linear left;
    Linear right;
    const Fact* facts;
    Linear result;
  };

  // The same operation gives the same symbol, so that a guard on one mention of it holds for the next.
  template <class Make>
  Linear Once(Op op, const Linear& left, const Linear& right, const Path& path, Make make);

  Value OfRing(Op op, Type type, const Linear& left, const Linear& right, const Path& path);
  Linear Product(const Linear& left, const Linear& right, const Path& path);
  Linear FloorQuotient(const Linear& dividend, Int divisor, const Path& path);
  Linear FloorRemainder(const Linear& dividend, Int divisor, const Path& path);
  Value Divide(Op op, const Linear& dividend, const Linear& divisor, const Path& path);
  Value Shift(Op op, Type type, const Linear& value, const Linear& count, const Path& path);
  Linear And(Type type, const Linear& left, const Linear& right, const Path& path);
  Linear Or(Op op, Type type, const Linear& left, const Linear& right, const Path& path);
  Linear Min(const Linear& left, const Linear& right, const Path& path);

  Solver& solver_;
  std::unordered_multimap<uint64_t, Remembered> remembered_;
};

}  // namespace clsan::proof
