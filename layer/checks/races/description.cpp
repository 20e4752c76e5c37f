#include "checks/races/description.h"

#include "support/text.h"

namespace clsan::races {
namespace {

std::string Name(const Use& use) { return use.launch ? Cat("kernel ", Quoted(use.launch->kernel->name)) : use.call; }
std::string Subject(const Use& use) { return use.memory ? Mention(*use.memory) : "host memory"; }

std::string Verb(const Use& use, bool writes) {
  return std::string_view(use.call).find("Free") != std::string_view::npos ? "frees" : writes ? "writes" : "reads";
}

RacingCommand DescribeCommand(const Use& use, bool writes) {
  const Timeline& queue = *use.ticket.timeline;
  return {Name(use), Cat(Verb(use, writes), " ", Subject(use)), queue.queue_number, queue.queue_created};
}

bool IsOfAMap(const Use& use) { return Lowercase(use.call).find("map") != std::string::npos; }

std::string DescribePixel(const ImageGeometry& image, size_t byte) {
  std::vector<std::string> place = {Cat(byte % image.RowPitch() / image.pixel_size),
                                    Cat(byte % image.SlicePitch() / image.RowPitch()), Cat(byte / image.SlicePitch())};
  place.resize(place.size() - std::count(image.extent.begin(), image.extent.end(), 0));
  return Cat("(", Join(place, ", "), ")");
}

std::string DescribeShared(const Use& use, const Verdict& race) {
  const auto [first, last] = std::pair(race.bytes.begin, race.bytes.end - 1);
  const ImageGeometry* image = use.memory ? use.memory->storage->geometry.get() : nullptr;
  const std::string where = !use.memory ? Cat("the ", Counted(race.bytes.Size(), "byte"), " at ", Hex(first))
                            : image ? Cat("pixels ", DescribePixel(*image, first), " to ", DescribePixel(*image, last))
                                    : Cat("bytes ", first, "..", last);
  return Cat("both touch ", race.bytes_are_sure ? "" : "some of ", where,
             race.has_more_bytes ? ", and perhaps others" : "");
}

std::string DescribeView(const Memory& memory) {
  if (!memory.IsView()) return Cat("the whole ", Noun(memory.type));
  return Cat("the ", Noun(memory.type), " over bytes ", memory.origin, "..", memory.origin + memory.size - 1);
}

std::string Fix(const Use& earlier, const Use& later) {
  const bool is_one_queue = earlier.ticket.timeline == later.ticket.timeline;
  std::string fix =
      Cat("put the event of the earlier ", Name(earlier), " in the wait list of the later ", Name(later), ", or ",
          is_one_queue ? "enqueue a barrier between them"
                       : "call clFinish on its queue between them; clFlush gives no order");
  if (later.is_blocking) fix += ". A blocking call makes the host wait for it, but does not make it wait for others";
  if (earlier.memory != later.memory) fix += ". Sub-buffers that do not overlap need no order";
  return fix;
}

}  // namespace

Finding Describe(const Use& earlier, const Use& later, const Verdict& race) {
  const Memory* memory = earlier.memory == later.memory ? later.memory.get() : later.memory->root;
  Finding finding =
      memory ? FindingAbout(Kind::kCommandRace, *memory) : Finding{.kind = Kind::kCommandRace, .object = "host memory"};
  finding.message = Cat(Name(later), " ", Verb(later, race.writes[1]), " ", Subject(later), " while ", Name(earlier),
                        " ", Verb(earlier, race.writes[0]), " ",
                        earlier.memory == later.memory ? "it" : Subject(earlier), ", and nothing orders the two");
  if (earlier.memory == later.memory) {
    finding.details = {DescribeShared(later, race)};
    finding.shared_bytes = {race.bytes.begin, race.bytes.end - 1};
  } else {
    finding.details = {Cat(DescribeView(*later.memory), " overlaps ", DescribeView(*earlier.memory),
                           "; using both at once is undefined unless both are only read, whichever bytes are used")};
  }
  finding.details.emplace_back(earlier.ticket.timeline == later.ticket.timeline ? "they are on one out-of-order queue"
                                                                                : "they are on two queues");
  if ((IsOfAMap(earlier) && race.writes[0]) || (IsOfAMap(later) && race.writes[1]))
    finding.details.emplace_back("a map for writing, and its unmap, count as writes of the region");
  finding.hint = Fix(earlier, later);
  finding.commands = {DescribeCommand(earlier, race.writes[0]), DescribeCommand(later, race.writes[1])};

  // In a loop each of the two is the later one in turn, and that is one finding.
  const std::array<const Use*, 2> uses = {&earlier, &later};
  const auto rank = [](const Use& use) { return std::pair(use.site, Name(use)); };
  for (const size_t i : rank(later) >= rank(earlier) ? std::array<size_t, 2>{1, 0} : std::array<size_t, 2>{0, 1}) {
    const Use& use = *uses[i];
    finding.sites.push_back({use.launch ? "launched" : "enqueued", use.site, 1, i == 0 ? "the earlier" : "the later"});
    if (!use.launch) continue;
    AppendUnique(finding.kernels, use.launch->kernel->name);
    finding.details.push_back(Cat(Name(use), ": ", use.launch->kernel->MentionArgument(use.argument), "; ",
                                  race.shapes[i]->range.Describe()));
    finding.launches.push_back(use.launch->Named(*race.shapes[i]));
  }
  if (memory) finding.sites.push_back({kCreated, memory->created});
  return finding;
}

}  // namespace clsan::races
