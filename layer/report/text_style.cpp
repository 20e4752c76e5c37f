#include "report/text_style.h"

#include <unistd.h>

#include <cstdlib>

#include "support/files.h"
#include "support/text.h"

namespace clsan {

TextStyle TextStyle::For(int descriptor, const Options& options) {
  const char* no_color = secure_getenv("NO_COLOR");
  const char* terminal = secure_getenv("TERM");
  const bool capable = isatty(descriptor) && !(no_color && *no_color) && !(terminal && terminal == std::string("dumb"));
  return {options.color == "always" || (options.color == "auto" && capable), WorkingFolder(), options.full_report};
}

std::string TextStyle::Paint(const char* paint, std::string_view text) const {
  return color && paint ? Cat("\033[", paint, "m", Printable(text), "\033[0m") : Printable(text);
}

std::string TextStyle::Line(size_t depth, const char* paint, std::string_view text) const {
  return Cat(std::string(2 * depth, ' '), Paint(paint, text), "\n");
}

}  // namespace clsan
