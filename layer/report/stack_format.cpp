#include "report/stack_format.h"

#include <span>

#include "report/names.h"
#include "support/text.h"

namespace clsan {
namespace {

// In a brief stack that has none of the user's source, from its most telling frame on.
constexpr ptrdiff_t kMostLibraryFrames = 5;

std::string Location(const Frame& frame, const TextStyle& style) {
  if (frame.file.empty()) {
    return Cat("(", frame.module.empty() ? "generated code at " : Cat(frame.module, "+"), Hex(frame.offset), ")");
  }
  const bool under_base = !style.base_folder.empty() && frame.file.starts_with(style.base_folder + '/');
  return Cat(frame.file.substr(under_base ? style.base_folder.size() + 1 : 0), ":", frame.line);
}

std::string FormatFrame(const Frame& frame, const std::string& function, const TextStyle& style) {
  return Cat(Printable(function), function.empty() ? "" : "  ", style.Paint(kCyan, Location(frame, style)));
}

std::string Places(std::span<const Frame> frames) {
  if (std::any_of(frames.begin(), frames.end(), [](const Frame& one) { return one.IsSyclRuntime(); }))
    return "the SYCL runtime";
  std::vector<std::string> places;
  for (const Frame& frame : frames) {
    AppendUnique(places,
                 std::string(frame.IsInterpreter()  ? "the Python interpreter"
                             : frame.IsTestRunner() ? "the test runner"
                             : frame.module.empty() ? "generated code"
                                                    : BaseName(frame.file.empty() ? frame.module : frame.file)));
  }
  return Join(places, ", ");
}

class FrameChoice {
 public:
  FrameChoice(const Stack& stack, const TextStyle& style) : style_(style), user_(stack.UserFrame()) {
    for (const Frame& frame : stack.frames) {
      if (frame.IsSyclRuntime()) last_of_sycl_ = &frame;
      if (!first_named_ && !frame.function.empty()) first_named_ = &frame;
    }
  }

  bool Shows(const Frame& frame) const {
    if (style_.folds == Folding::kNothing || &frame == user_) return true;
    // SYCL's runtime calls itself through the standard library.
    if (last_of_sycl_ && &frame <= last_of_sycl_ && &frame < user_) return false;
    if (frame.IsSyclRuntime() || frame.IsInterpreter() || frame.IsTestRunner()) return false;
    if (frame.IsUserSource()) return true;
    if (!style_.is_brief) return style_.folds == Folding::kRuntimes || !user_->IsUserSource();
    return &frame == first_named_ || (!user_->IsUserSource() && &frame > user_ && &frame - user_ < kMostLibraryFrames);
  }

 private:
  const TextStyle& style_;
  const Frame* user_;
  const Frame* last_of_sycl_ = nullptr;
  const Frame* first_named_ = nullptr;
};

}  // namespace

std::string FormatStack(const Stack& stack, size_t depth, const TextStyle& style) {
  std::string text = style.Line(depth, nullptr, stack.call.empty() ? "(not recorded)" : Cat("#0 ", stack.call));
  const Frame* const user = stack.UserFrame();
  const FrameChoice choice(stack, style);
  for (auto frame = stack.frames.begin(); frame != stack.frames.end();) {
    const auto number = frame - stack.frames.begin() + 1;
    const auto next_shown =
        std::find_if(frame, stack.frames.end(), [&](const Frame& one) { return choice.Shows(one); });
    if (next_shown - frame > 1) {
      text += style.Line(
          depth, kDim, Cat("#", number, "..", next_shown - stack.frames.begin(), " in ", Places({frame, next_shown})));
      frame = next_shown;
      continue;
    }
    const std::string function =
        frame->function.empty()
            ? ""
            : Printable(style.folds == Folding::kNothing ? frame->function : Shorten(frame->function)) + "  ";
    text += Cat(std::string(2 * depth, ' '), "#", number, " ", function,
                style.Paint(frame->file.empty() ? kDim : kCyan, Location(*frame, style)),
                frame->inlined ? " (inlined)" : "", "\n");
    const std::string source = &*frame == user && style.source_line ? style.source_line(*frame) : "";
    if (!source.empty()) text += style.Line(depth + 2, nullptr, "| " + source);
    ++frame;
  }
  return text;
}

std::string FormatSite(const Stack& stack, const TextStyle& style) {
  const Frame* frame = stack.UserFrame();
  return Cat(Printable(stack.call), frame ? Cat(" in ", FormatFrame(*frame, Shorten(frame->function), style)) : "");
}

std::string FormatSiteAndFrames(const Stack& stack, const std::vector<const Frame*>& frames, const TextStyle& style) {
  if (frames.empty()) return FormatSite(stack, style);
  const auto format = [&](const Frame* frame) { return FormatFrame(*frame, BriefName(frame->function), style); };
  std::string text = Cat(Printable(stack.call), " in ", format(stack.UserFrame()));
  for (const Frame* frame : frames) text += Cat(frame < stack.UserFrame() ? " via " : " < ", format(frame));
  return text;
}

std::string FormatSiteAndCaller(const Stack& stack, const TextStyle& style) {
  const Frame* const end = stack.frames.data() + stack.frames.size();
  const Frame* const frame = stack.UserFrame();
  const Frame* const caller =
      frame ? std::find_if(frame + 1, end, [](const Frame& one) { return one.IsUserSource(); }) : end;
  return caller == end ? FormatSite(stack, style) : FormatSiteAndFrames(stack, {caller}, style);
}

}  // namespace clsan
