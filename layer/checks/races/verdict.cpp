#include "checks/races/verdict.h"

namespace clsan::races {
namespace {

using Answer = Verdict::Answer;

constexpr size_t kMostSteps = 1 << 16;

Extent Within(Extent extent, Extent limits) {
  return {std::max(extent.begin, limits.begin), std::min(extent.end, limits.end)};
}

bool Covers(const Touches& touches, Extent bytes) {
  return std::any_of(touches.must.begin(), touches.must.end(), [&](const Rows& rows) {
    const Extent run = rows.RunFrom(bytes.begin);
    return run.begin == bytes.begin && run.end >= bytes.end;
  });
}

// In one object. It sets the bytes of a race.
Answer CompareBytes(const Touches& a, const Touches& b, Extent whole, Verdict& verdict) {
  if (!a.may.Overlaps(b.may)) return Answer::kApart;
  bool is_exact = a.is_exact && b.is_exact;
  for (const Rows& first : a.must) {
    for (const Rows& second : b.must) {
      size_t steps = kMostSteps;
      const std::optional<Extent> shared = FirstSharedRun(first, second, steps);
      verdict.steps += 1 + kMostSteps - steps;
      is_exact = is_exact && shared;
      if (!shared || shared->Empty()) continue;
      verdict.bytes = *shared;
      verdict.has_more_bytes = Within(a.may, b.may).Size() > shared->Size();
      return Answer::kRace;
    }
  }
  if (is_exact) return Answer::kApart;
  // As when a whole buffer is uploaded, and a kernel gathers from it.
  for (const auto& [somewhere, everywhere] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    const Extent bytes = Within(somewhere->may, whole);
    if (!somewhere->is_sure || !Covers(*everywhere, bytes)) continue;
    verdict.bytes = bytes;
    verdict.bytes_are_sure = false;
    return Answer::kRace;
  }
  return Answer::kUndecided;
}

Answer CompareViews(const Touches& a, const Touches& b) {
  return a.may.Empty() || b.may.Empty() ? Answer::kApart : a.is_sure && b.is_sure ? Answer::kRace : Answer::kUndecided;
}

// The memory through which a launch can signal to what runs beside it.
absl::InlinedVector<const Memory*, 2> SignalsOf(const Use& use, const LaunchShape* shape) {
  absl::InlinedVector<const Memory*, 2> roots;
  for (uint32_t i = 0; shape && shape->footprints && i < shape->footprints->size(); ++i) {
    const Memory* memory = As<Memory>(use.launch->objects[i].get());
    const Parameter* parameter = use.launch->kernel->FindParameter(i);
    if (memory && ((*shape->footprints)[i].has_atomics || (parameter && parameter->points_to_volatile)))
      roots.push_back(memory->root);
  }
  return roots;
}

// Through a flag that both have, or that one of them shares with the host.
bool MayOrderThemselves(const Use& earlier, const Use& later, const std::array<const LaunchShape*, 2>& shapes) {
  const auto first = SignalsOf(earlier, shapes[0]);
  const auto second = SignalsOf(later, shapes[1]);
  const auto reaches_host = [](const Memory* root) {
    return root->IsFineGrained() || root->type == ObjectType::kUsm || root->usage->open_maps > 0;
  };
  return std::find_first_of(first.begin(), first.end(), second.begin(), second.end()) != first.end() ||
         std::any_of(first.begin(), first.end(), reaches_host) ||
         std::any_of(second.begin(), second.end(), reaches_host);
}

// Which planes of an image two views of it have is not known.
bool ViewsSurelyOverlap(const Memory& a, const Memory& b) { return a.root->IsLinear() || !a.IsView() || !b.IsView(); }

Skip GapOf(const Use& use, const LaunchShape* shape) {
  if (use.kind == Use::Kind::kUnknown) return Skip::kRaceUnknownUse;
  if (!shape) return Skip::kRaceUndecided;
  return shape->survey_gap.value_or(!use.launch->surveyor ? Skip::kRaceNoSource : Skip::kRaceNoTime);
}

// Raises the answer, if these shapes give a higher one.
void JudgeShapes(Lock& lock, const Use& earlier, const Use& later, std::array<const LaunchShape*, 2> shapes,
                 Verdict& verdict) {
  std::array<Footprint, 2> room;
  const Footprint& first = earlier.FootprintOf(lock, shapes[0], room[0]);
  const Footprint& second = later.FootprintOf(lock, shapes[1], room[1]);
  ++verdict.steps;
  for (const std::array<bool, 2> writes : {std::array{true, true}, std::array{true, false}, std::array{false, true}}) {
    const Touches& a = writes[0] ? first.writes : first.reads;
    const Touches& b = writes[1] ? second.writes : second.reads;
    Answer answer = earlier.memory == later.memory ? CompareBytes(a, b, later.Whole(), verdict) : CompareViews(a, b);
    if (answer == Answer::kRace && earlier.memory != later.memory &&
        !ViewsSurelyOverlap(*earlier.memory, *later.memory))
      answer = Answer::kUndecided;
    const bool is_excused = answer == Answer::kRace && MayOrderThemselves(earlier, later, shapes);
    if (is_excused) answer = Answer::kUndecided;
    if (answer <= verdict.answer) continue;
    verdict.answer = answer;
    verdict.writes = writes;
    verdict.shapes = shapes;
    const Skip gap = GapOf(earlier, shapes[0]);
    verdict.gap = is_excused ? Skip::kRaceOtherOrder : gap != Skip::kRaceUndecided ? gap : GapOf(later, shapes[1]);
    if (answer == Answer::kRace) return;
  }
}

}  // namespace

Verdict Judge(Lock& lock, const Use& earlier, const Use& later) {
  Verdict verdict;
  if (!earlier.MayConflict(later)) return verdict;
  const std::span<const LaunchShape> first = earlier.Shapes();
  const std::span<const LaunchShape> second = later.Shapes();
  for (size_t j = 0; j < std::max<size_t>(second.size(), 1); ++j) {
    for (size_t i = 0; i < std::max<size_t>(first.size(), 1); ++i) {
      JudgeShapes(lock, earlier, later, {first.empty() ? nullptr : &first[i], second.empty() ? nullptr : &second[j]},
                  verdict);
      if (verdict.answer == Answer::kRace) return verdict;
    }
  }
  if (verdict.answer == Answer::kApart && (earlier.lacks_shapes || later.lacks_shapes)) {
    verdict.answer = Answer::kUndecided;
    verdict.gap = Skip::kRaceForgotten;
  }
  return verdict;
}

}  // namespace clsan::races
