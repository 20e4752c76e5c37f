#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "driver/profile_list.h"

namespace clsan {

// Each option is a key of CLSAN_OPTIONS and, with dashes for underscores, a flag of the launcher.
// X(type, key, default, syntax, help). The syntax of a number is its range; that of a choice, its words, joined by
// commas if several may be chosen.
#define CLSAN_OPTION_LIST(X)                                                                                      \
  X(std::string, output, "", "DIR", "Keep a recording of each process in this folder")                            \
  X(std::string, log_file, "", "FILE", "Launcher: also write the report here, as ctest -T memcheck counts it")    \
  X(std::string, attach, "both", "both|preload|layer", "Launcher: how the library gets into the program")         \
  X(uint64_t, error_exitcode, 23, "0..255", "Exit status in place of 0 when there is an error")                   \
  X(bool, fail_on_unchecked, false, "", "An error if a launch lacks kernel checks, or nothing is intercepted")    \
  X(std::string, suppressions, "", "FILE", "Hide the findings that this file's rules match")                      \
  X(bool, default_suppressions, true, "",                                                                         \
    "Hide the singletons that OpenCV and SYCL keep on purpose; on unless set to 0")                               \
  X(bool, gen_suppressions, false, "", "Print a suppression rule for each finding")                               \
  X(uint64_t, min_leak_count, 1, "1..1000000000", "Report only sites that leak at least this many objects")       \
  X(bool, warn_made_once, false, "", "Leaks of objects that were made only once are warnings")                    \
  X(bool, full_report, false, "", "Give every finding in full, however long the report")                          \
  X(bool, pytest, false, "", "Launcher: load the plugin that fails the faulty tests of pytest")                   \
  X(bool, halt_on_error, false, "", "End the process at the first error")                                         \
  X(bool, trap_on_error, false, "", "Raise SIGTRAP at each new error, for a debugger")                            \
  X(bool, synchronous, false, "", "Wait for each launch and check it, before its call returns")                   \
  X(uint64_t, fail_allocation, 0, "0..1000000000000", "Make the Nth creation fail as a driver would; 0 for none") \
  X(bool, fail_allocation_sweep, false, "", "Launcher: run once for each creation site, making that one fail")    \
  X(std::string, check, "batched", "batched|every-launch|off", "When guard bands are checked; off adds no bands") \
  X(uint64_t, band_size, 0, "0..1048576", "Least size of each guard band in bytes; 0 follows the buffer's size")  \
  X(std::string, detect, "", "host,races,uninitialized,nan,all", "Costlier checks, joined by commas")             \
  X(bool, kernel_checks, false, "", "Check each access inside kernels")                                           \
  X(std::string, kernel_filter, "", "PATTERN", "Kernel checks for matching names only: parts, with * ^ $ and |")  \
  X(bool, verify_proofs, false, "", "Kernel checks at proved accesses too; a hit there is a fault of clsan's")    \
  X(bool, kernel_access_flags, true, "", "Kernel checks enforce read-only and write-only; on unless set to 0")    \
  X(std::string, kernel_cache, "", "DIR", "Keep rewritten kernels here (default: ~/.cache/clsan)")                \
  X(std::string, rewriter, "", "FILE", "The kernel rewriter (default: the one installed with clsan)")             \
  X(uint64_t, rewriter_timeout, 30, "1..3600", "Seconds after which a program is left without kernel checks")     \
  X(bool, report_crashes, true, "", "Install signal handlers to report a crash; on unless set to 0")              \
  X(bool, allow_watch, true, "", "Let this user run clsan watch and clsan snapshot; on unless set to 0")          \
  X(uint64_t, stack_depth, 32, "0..256", "Most frames kept in a stack")                                           \
  X(std::string, color, "auto", "auto|always|never", "Colour in the report")

struct Options {
  bool ChecksKernels() const {
    return kernel_checks || verify_proofs || !kernel_filter.empty() || Detects("races") || Detects("uninitialized") ||
           Detects("nan");
  }
  bool Detects(std::string_view name) const;

#define X(type, key, initial, ...) type key = initial;
  CLSAN_OPTION_LIST(X)
#undef X
#define X(type, key, ...) std::string driver_##key = "auto";
  CLSAN_PROFILE_LIST(X)
#undef X
};

struct OptionInfo {
  std::string_view key;
  std::variant<bool Options::*, uint64_t Options::*, std::string Options::*> member;
  std::string_view syntax;
  std::string_view help;

  bool IsSwitch() const { return std::holds_alternative<bool Options::*>(member); }
  std::string Flag() const;
  std::string Get(const Options& options) const;
  // Throws InputError, whose message says what was expected.
  void Set(Options& options, std::string_view value) const;
};

inline constexpr const char* kOptionsVariable = "CLSAN_OPTIONS";

std::span<const OptionInfo> AllOptions();

// Applies every good entry of `text`, and returns a message for each bad one.
std::vector<std::string> ParseOptions(std::string_view text, Options& options);

// What ParseOptions turns back into `options`.
std::string FormatOptions(const Options& options);

}  // namespace clsan
