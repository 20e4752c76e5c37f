#include "report/telling_frames.h"

#include <utility>

#include "support/text.h"

namespace clsan {
namespace {

struct Candidate {
  std::vector<const Frame*>* telling;
  std::vector<const Frame*> frames;  // In the order in which they are tried.
};

std::string Place(const Frame* frame) {
  if (!frame) return "";
  return frame->file.empty() ? Cat(frame->module, "+", frame->offset)
                             : Cat(frame->function, "|", frame->file, ":", frame->line);
}

std::vector<const Frame*> OtherFrames(const Stack& stack) {
  const Frame* const user = stack.UserFrame();
  std::vector<const Frame*> frames;
  for (const Frame& frame : stack.frames) {
    if (&frame != user) frames.push_back(&frame);
  }
  std::stable_partition(frames.begin(), frames.end(), [](const Frame* frame) { return frame->IsUserSource(); });
  return frames;
}

}  // namespace

TellingFrames FindTellingFrames(const std::vector<Stack>& stacks, const std::vector<StackId>& listed) {
  using Groups = std::map<std::string, std::vector<Candidate>>;
  TellingFrames telling;
  Groups by_name;
  for (const StackId id : listed) {
    const Stack& stack = stacks[id];
    if (const auto [entry, is_new] = telling.try_emplace(id); is_new)
      by_name[Cat(stack.call, "|", Place(stack.UserFrame()))].push_back({&entry->second, OtherFrames(stack)});
  }
  std::vector<std::vector<Candidate>> alike;
  for (auto& [name, group] : by_name) alike.push_back(std::move(group));
  for (size_t depth = 0; !alike.empty(); ++depth) {
    for (std::vector<Candidate>& group : std::exchange(alike, {})) {
      if (group.size() == 1) continue;
      Groups parts;
      for (Candidate& one : group)
        parts[Place(depth < one.frames.size() ? one.frames[depth] : nullptr)].push_back(std::move(one));
      for (auto& [place, part] : parts) {
        if (place.empty()) continue;  // These have no more frames.
        for (const Candidate& one : part) {
          if (parts.size() > 1) one.telling->push_back(one.frames[depth]);
        }
        alike.push_back(std::move(part));
      }
    }
  }
  return telling;
}

}  // namespace clsan
