#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/proof/interpreter.h"

namespace clsan::proof {

namespace {

constexpr size_t kMostStripes = 16;

void AddStripes(std::vector<Stripes>& all, const Stripes& added) {
  if (all.size() < kMostStripes && std::count(all.begin(), all.end(), added) == 0) all.push_back(added);
}

}  // namespace

// With size zero if it is not known.
ArgumentFacts Interpreter::ObjectOf(const Value& pointer) const {
  if (pointer.is_defined && pointer.object >= 0) return arguments_[pointer.object];
  return {.size = pointer.is_defined && pointer.object < Value::kNull
                      ? static_cast<uint64_t>(Value::kNull - pointer.object)
                      : 0};
}

void Interpreter::Access(const Frame& frame, const Instruction& access, const Path& path) {
  const Value& address = frame.operands[access.a];
  const Value& base = frame.operands[access.b];
  const Type type = frame.function.code[access.a].type;
  const ArgumentFacts object = ObjectOf(address);
  Visit visit{static_cast<uint32_t>(access.index), 0, access.mode, std::nullopt, {0, object.size}};
  // An index that is not known leaves the object as it was.
  if (base.is_defined && base.object != Value::kNumber) visit.object = base.object;
  if (!address.is_defined) visit.may = {0, ObjectOf(base).size};
  if (access.mode & __clsan_writes && !visit.object) written_.assign(written_.size(), true);
  if (access.mode & __clsan_writes && visit.object >= 0) written_[*visit.object] = true;

  const bool is_aligned = visit.object && arithmetic_.Exact(base.form, type, path).Alignment() >= access.alignment &&
                          ((!access.is_global && visit.object < 0) || ObjectOf(base).alignment >= access.alignment);
  if (!is_aligned && access.alignment > 1) visit.needed |= __clsan_checks_alignment;

  const bool is_allowed =
      (object.is_readable || !(access.mode & __clsan_reads)) && (object.is_writable || !(access.mode & __clsan_writes));
  const Interval inside{0, Int{object.size} - access.number};
  const Linear offset = address.is_defined ? arithmetic_.Exact(address.form, type, path) : Linear();
  if (!is_allowed || !solver_.IsWithin(offset, inside, path)) {
    visit.needed |= __clsan_checks_bounds;
  } else if (address.object >= 0) {
    const Interval range = solver_.RangeOf(offset, path).Meet(inside);
    // An asynchronous copy is given by its two ends, which Conclude joins.
    visit.may = {static_cast<size_t>(range.low), static_cast<size_t>(range.high + access.number)};
    if (access.uses_every_byte && visit.needed == 0) visit.must = SurelyTouched(offset, access.number, path);
  }
  if (visit.needed != 0 || visit.object >= 0) visits_.push_back(visit);
}

void Interpreter::Pixel(const Frame& frame, const Instruction& access, const Path& path) {
  const Value& image = frame.operands[access.a];
  Visit& visit =
      visits_.emplace_back(Visit{static_cast<uint32_t>(access.index), 0, access.mode, std::nullopt, {0, SIZE_MAX}});
  if (image.is_defined) visit.object = image.object;
  if (access.b == kNoOperand) return;
  const Value& coordinate = frame.operands[access.b];
  const Interval inside{0, Int{ObjectOf(image).extent[access.number]} - 1};
  if (!coordinate.is_defined ||
      !solver_.IsWithin(arithmetic_.Exact(coordinate.form, frame.function.code[access.b].type, path), inside, path))
    visit.needed = __clsan_checks_bounds;
}

// Of more than two dimensions that do not merge, it gives the first slice.
std::optional<Stripes> Interpreter::SurelyTouched(const Linear& offset, int64_t size, const Path& path) {
  if (!path.is_box) return std::nullopt;
  absl::InlinedVector<std::pair<size_t, size_t>, 4> dimensions;  // Stride and count.
  for (const Term& term : offset.terms) {
    if (!solver_[term.symbol].is_dense) return std::nullopt;
    const Interval range = solver_.RangeOf(term.symbol, path);
    if (!range.IsPoint())
      dimensions.emplace_back(std::abs(term.coefficient), static_cast<size_t>(range.high - range.low + 1));
  }
  std::sort(dimensions.begin(), dimensions.end());
  Stripes stripes{static_cast<size_t>(solver_.RangeOf(offset, path).low), static_cast<size_t>(size)};
  for (const auto& [stride, count] : dimensions) {
    if (stripes.count == 1 && stride <= stripes.width) {
      stripes.width += stride * (count - 1);
    } else if (stripes.count == 1 || stride == stripes.stride * stripes.count) {
      if (stripes.count == 1) stripes.stride = stride;
      stripes.count *= count;
    }
  }
  return stripes;
}

Verdict Interpreter::Conclude() const {
  Verdict verdict{
      .is_complete = true, .sees_other_memory = sees_other_memory_, .footprints = Footprints(arguments_.size())};
  bool is_traced = !sees_other_memory_;
  for (const Visit& visit : visits_) {
    if (visit.needed != 0) verdict.needed[visit.site] |= visit.needed;
    is_traced = is_traced && visit.object;
    if (visit.object < 0) continue;
    Footprint& footprint = verdict.footprints[*visit.object];
    if (visit.mode & __clsan_reads) footprint.may_read.Cover(visit.may);
    if (visit.mode & __clsan_writes) footprint.may_write.Cover(visit.may);
    if (visit.must && visit.mode & __clsan_reads) AddStripes(footprint.must_read, *visit.must);
    if (visit.must && visit.mode & __clsan_writes) AddStripes(footprint.must_write, *visit.must);
  }
  if (!is_traced) verdict.footprints.clear();
  return verdict;
}

}  // namespace clsan::proof
