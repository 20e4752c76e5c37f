#include <numeric>

#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/proof/interpreter.h"

namespace clsan::proof {

namespace {

constexpr size_t kMostRows = 16;

void AddRows(Touches& touches, const Rows& added) {
  if (std::count(touches.must.begin(), touches.must.end(), added) > 0) return;
  touches.must.size() < kMostRows ? touches.must.push_back(added) : void(touches.is_exact = false);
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
  Visit visit{static_cast<uint32_t>(access.index),
              0,
              access.mode,
              std::nullopt,
              {0, object.size},
              path.is_box,
              access.coverage};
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
    if (access.coverage == Coverage::kEveryByte && visit.needed == 0)
      FindTouchedRows(offset, access.number, path, visit);
    if (access.coverage == Coverage::kFirstByte && visit.needed == 0) {
      FindTouchedRows(offset, 1, path, visit);
      visit.is_exact = false;
    }
  }
  if (scope_ == Scope::kLaunchWithSharing && address.is_defined && address.object >= 0)
    visit.patterns = PatternsOf(offset, access.number, path);
  if (visit.needed != 0 || visit.object >= 0) visits_.push_back(visit);
}

void Interpreter::Pixel(const Frame& frame, const Instruction& access, const Path& path) {
  const Value& image = frame.operands[access.a];
  Visit& visit = visits_.emplace_back(
      Visit{static_cast<uint32_t>(access.index), 0, access.mode, std::nullopt, {0, SIZE_MAX}, path.is_box});
  if (image.is_defined) visit.object = image.object;
  if (access.b == kNoOperand) return;
  const Value& coordinate = frame.operands[access.b];
  const ArgumentFacts object = ObjectOf(image);
  const auto axis = static_cast<size_t>(access.number);
  const Linear place =
      coordinate.is_defined ? arithmetic_.Exact(coordinate.form, frame.function.code[access.b].type, path) : Linear();
  if (!coordinate.is_defined || !solver_.IsWithin(place, {0, Int{object.extent[axis]} - 1}, path))
    visit.needed = __clsan_checks_bounds;

  // The axes of one access come in turn. Together they give its offset, as if the image were packed.
  if (axis == 0) pixel_offset_ = Linear();
  if (visit.needed != 0 || object.pixel_size == 0) pixel_offset_.reset();
  if (!pixel_offset_) return;
  const auto pitch = std::accumulate(object.extent.begin(), object.extent.begin() + access.number, object.pixel_size,
                                     std::multiplies());
  pixel_offset_ = pixel_offset_->Plus(place, static_cast<int64_t>(pitch));
  if ((axis + 1 == object.extent.size() || object.extent[axis + 1] == 0) && !pixel_offset_->is_too_large)
    FindTouchedRows(*pixel_offset_, static_cast<int64_t>(object.pixel_size), path, visit);
}

// Dimensions that interleave, and those past the third, are left out.
void Interpreter::FindTouchedRows(const Linear& offset, int64_t size, const Path& path, Visit& visit) {
  if (!path.is_box) return;
  absl::InlinedVector<std::pair<size_t, size_t>, 4> dimensions;  // Stride and count.
  for (const Term& term : offset.terms) {
    if (!solver_[term.symbol].is_dense) return;
    const Interval range = solver_.RangeOf(term.symbol, path);
    if (!range.IsPoint())
      dimensions.emplace_back(std::abs(term.coefficient), static_cast<size_t>(range.high - range.low + 1));
  }
  std::sort(dimensions.begin(), dimensions.end());
  Rows& rows =
      visit.must.emplace(Rows{static_cast<size_t>(solver_.RangeOf(offset, path).low), static_cast<size_t>(size)});
  visit.is_exact = true;
  for (const auto& [stride, count] : dimensions) {
    if (rows.slices > 1 || (rows.rows > 1 && stride < rows.Hull().Size())) {
      visit.is_exact = false;
      continue;
    }
    rows.slices = count;
    rows.slice_pitch = stride;
    rows = rows.Merged();
  }
}

Verdict Interpreter::Conclude() const {
  Verdict verdict{.is_complete = true,
                  .sees_other_memory = sees_other_memory_,
                  .footprints = Footprints(arguments_.size()),
                  .steps = solver_.steps};
  bool is_traced = !sees_other_memory_;
  for (const Visit& visit : visits_) {
    if (visit.needed != 0) verdict.needed[visit.site] |= visit.needed;
    is_traced = is_traced && visit.object;
    if (visit.object < 0) continue;
    Footprint& footprint = verdict.footprints[*visit.object];
    footprint.has_atomics = footprint.has_atomics || visit.coverage >= Coverage::kAtomic;
    const auto add_to = [&](Touches& touches, bool is_sure) {
      touches.may.Cover(visit.may);
      touches.is_sure = touches.is_sure || is_sure;
      touches.is_exact = touches.is_exact && is_sure && visit.is_exact;
      if (is_sure && visit.must) AddRows(touches, *visit.must);
    };
    if (visit.mode & __clsan_reads) add_to(footprint.reads, visit.is_sure);
    if (visit.mode & __clsan_writes)
      add_to(footprint.writes, visit.is_sure && visit.coverage != Coverage::kComparingExchange);
  }
  if (!is_traced) verdict.footprints.clear();
  if (is_traced && scope_ == Scope::kLaunchWithSharing) verdict.sharing = FindSharing();
  return verdict;
}

}  // namespace clsan::proof
