#include "checks/races/inquiries.h"

#include <numeric>

#include "checks/races/description.h"
#include "core/flights.h"
#include "recorder/recorder.h"

namespace clsan::races {
namespace {

using Answer = Verdict::Answer;

constexpr size_t kMostOpen = 256;
constexpr size_t kStepsPerMicrosecond = 50;
constexpr size_t kRivalsPerMicrosecond = 5;

bool CanBeSurveyed(const Use& use) {
  const auto shapes = use.Shapes();
  return use.kind == Use::Kind::kLaunch && use.launch->surveyor &&
         std::any_of(shapes.begin(), shapes.end(), [](const LaunchShape& shape) { return !shape.survey_gap; });
}

const Context* ContextOf(const Use& use) { return use.memory ? use.memory->context : nullptr; }

uint64_t DigestOf(const Use& later, const std::vector<Use>& earlier) {
  std::set<uint64_t> digests;
  for (const Use& use : earlier) digests.insert(use.Digest());
  return std::accumulate(digests.begin(), digests.end(), later.Digest(), Mix);
}

}  // namespace

bool Inquiries::Pay(Budget::Duration cost) {
  if (SamplesEverything()) return true;
  if (debt_.count() != 0 && !budget_.Spend(debt_)) return false;
  debt_ = cost;
  return true;
}

bool Inquiries::HasTimeFor(Lock& /*lock*/, size_t rivals) {
  return Pay(Budget::Duration(rivals / kRivalsPerMicrosecond));
}

void Inquiries::Open(Lock& lock, Use later, std::vector<Use> earlier, uint64_t count) {
  Inquiry inquiry{std::move(later), std::move(earlier), count};
  if (Try(lock, inquiry, /*is_last_try=*/false)) return;
  inquiry.digest = DigestOf(inquiry.later, inquiry.earlier);
  for (Inquiry& like : open_) {
    if (like.digest == inquiry.digest) return void(like.count += count);
  }
  if (open_count_ >= kMostOpen) return NoteSkip(Skip::kRaceForgotten, count);
  open_.push_back(std::move(inquiry));
  ++open_count_;
}

bool Inquiries::Try(Lock& lock, Inquiry& inquiry, bool is_last_try) {
  std::optional<Skip> gap;
  size_t steps = 0;
  inquiry.later.Narrow(lock);
  std::erase_if(inquiry.earlier, [&](Use& earlier) {
    earlier.Narrow(lock);
    // Long runs of repeats would be compared twice, shape by shape.
    const bool may_learn_more = !is_last_try && (CanBeSurveyed(earlier) || CanBeSurveyed(inquiry.later));
    if (may_learn_more && earlier.Shapes().size() + inquiry.later.Shapes().size() > 2) return false;
    const Verdict verdict = Judge(lock, earlier, inquiry.later);
    steps += verdict.steps;
    if (verdict.answer == Answer::kRace) Report(inquiry, earlier, verdict);
    if (verdict.answer != Answer::kUndecided) return true;
    if (!may_learn_more) gap = verdict.gap;
    return !may_learn_more;
  });
  debt_ += Budget::Duration(steps / kStepsPerMicrosecond);
  if (gap && !inquiry.has_race) NoteSkip(*gap, inquiry.count);
  return inquiry.earlier.empty();
}

void Inquiries::Report(Inquiry& inquiry, const Use& earlier, const Verdict& race) {
  const Use& later = inquiry.later;
  inquiry.has_race = true;
  if (later.ticket.timeline != reported_ticket_.timeline || later.ticket.number != reported_ticket_.number)
    reported_.clear();
  reported_ticket_ = later.ticket;
  Finding finding = Describe(earlier, later, race);
  if (!reported_.insert(Identity(finding)).second) return;
  // Of repeats in several shapes, only one is known to race.
  finding.count = later.Shapes().size() > 1 || later.lacks_shapes ? 1 : inquiry.count;
  diverted_ ? diverted_->push_back(std::move(finding)) : recorder::Raise(std::move(finding));
}

bool Inquiries::Survey(const LaunchRecord& launch, const LaunchShape& shape, bool driver_is_idle) {
  if (Lock lock; shape.survey_gap || (!Pay({}) && !FirstTime(lock, Mix(launch.kernel->identity, launch.site))))
    return true;
  const Surveyor::Survey survey = launch.surveyor->Find(launch, shape, driver_is_idle);
  if (survey.needs_idle_driver) return false;
  const Lock lock;
  debt_ += survey.cost;
  // Kernel checks know scalars that are too wide to be kept for a survey.
  const bool has_better = shape.footprints && !shape.footprints->empty() && survey.gap != Skip::kRaceUndecided;
  shape.survey_gap = has_better ? Skip::kRaceUndecided : survey.gap;
  if (!has_better) shape.footprints = survey.footprints;
  return true;
}

void Inquiries::SurveyAhead(const LaunchRecord& launch) {
  if (!CallbackScope::Active()) Survey(launch, launch.shapes[0], /*driver_is_idle=*/false);
}

bool Inquiries::SurveyAll(Inquiry& inquiry, bool driver_is_idle) {
  for (Use& earlier : inquiry.earlier) {
    for (Use* use : {&inquiry.later, &earlier}) {
      if (use->kind != Use::Kind::kLaunch || !use->launch->surveyor) continue;
      for (const LaunchShape& shape : use->Shapes()) {
        {
          // The first survey may show that neither kernel ever writes it.
          Lock lock;
          earlier.Narrow(lock);
          inquiry.later.Narrow(lock);
          if (!earlier.MayConflict(inquiry.later)) break;
          if (!use->launch->surveyor->of_any_launch.empty()) use->launch->surveyor->is_in_demand = true;
        }
        if (!Survey(*use->launch, shape, driver_is_idle)) return false;
      }
    }
  }
  return true;
}

std::list<Inquiries::Inquiry> Inquiries::TakeNext(bool may_use_driver) {
  Lock lock;
  const Context* busy = nullptr;
  const auto next = std::find_if(open_.begin(), open_.end(), [&](Inquiry& inquiry) {
    const Context* context = ContextOf(inquiry.later);
    inquiry.has_idle_driver = may_use_driver && context != busy && flights::AreAllWaited(lock, context);
    if (!inquiry.has_idle_driver) busy = context;
    return inquiry.has_idle_driver || !inquiry.needs_idle_driver;
  });
  std::list<Inquiry> taken;
  next != open_.end() ? taken.splice(taken.end(), open_, next) : void(is_pursued_ = false);
  return taken;
}

void Inquiries::Pursue(bool may_use_driver) {
  if (open_count_.load(std::memory_order_relaxed) == 0 || CallbackScope::Active() || is_pursued_.exchange(true)) return;
  for (std::list<Inquiry> taken; !(taken = TakeNext(may_use_driver)).empty();) {
    Inquiry& inquiry = taken.front();
    // With an idle driver it fails only if the context has gone.
    inquiry.needs_idle_driver = !SurveyAll(inquiry, inquiry.has_idle_driver) && !inquiry.has_idle_driver;
    Lock lock;
    if (inquiry.needs_idle_driver) {
      open_.splice(open_.end(), taken);
    } else {
      Try(lock, inquiry, /*is_last_try=*/true);
      --open_count_;
    }
  }
}

void Inquiries::Abandon(Lock& /*lock*/) {
  if (open_count_ != 0) NoteSkip(Skip::kRaceBusyDriver, open_count_);
}

}  // namespace clsan::races
