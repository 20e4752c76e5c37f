#include "support/text.h"

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <numeric>

namespace clsan {
namespace {

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Counted(uint64_t count, std::string_view noun) {
  if (count == 1) return Cat("1 ", noun);
  return Cat(count, " ", noun, noun.ends_with("ch") || noun.ends_with('s') ? "es" : "s");
}

std::string Quoted(std::string_view text) { return Cat("\"", text, "\""); }

std::string Hex(uint64_t value) {
  std::array<char, 16> digits{};
  return Cat("0x", std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr));
}

// The C library has sigabbrev_np only since 2.32.
std::string SignalName(int signal) {
  // clang-format off
#define X(name) if (signal == (name)) return #name;
  X(SIGHUP) X(SIGINT) X(SIGQUIT) X(SIGILL) X(SIGTRAP) X(SIGABRT) X(SIGBUS) X(SIGFPE) X(SIGKILL) X(SIGUSR1) X(SIGSEGV)
  X(SIGUSR2) X(SIGPIPE) X(SIGALRM) X(SIGTERM) X(SIGSTKFLT) X(SIGCHLD) X(SIGCONT) X(SIGSTOP) X(SIGTSTP) X(SIGTTIN)
  X(SIGTTOU) X(SIGURG) X(SIGXCPU) X(SIGXFSZ) X(SIGVTALRM) X(SIGPROF) X(SIGWINCH) X(SIGPOLL) X(SIGPWR) X(SIGSYS)
#undef X
  return Cat("signal ", signal);
  // clang-format on
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text += Cat(&part == parts.data() ? "" : separator, part);
  return text;
}

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string Printable(std::string_view text) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    const bool c1_control = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (c1_control) byte = static_cast<unsigned char>(text[++i]);
    if (c1_control || byte < 0x20 || byte == 0x7F) {
      shown += Cat("\\x", Hex(0x100U + byte).substr(3));
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string Nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string_view start = word.substr(0, 64);  // Keeps the work small whatever was typed.
  return *std::min_element(candidates.begin(), candidates.end(), [&](const auto& a, const auto& b) {
    return EditDistance(start, a) < EditDistance(start, b);
  });
}

}  // namespace clsan
