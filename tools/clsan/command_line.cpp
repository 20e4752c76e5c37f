#include "command_line.h"

#include <charconv>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <optional>

#include <set>
#include "core/ledger/object.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr const char* kLaunchUsage = R"(Finds leaks and memory corruption in an unmodified OpenCL program.

Usage: clsan [OPTIONS] [--] PROGRAM [ARGS...]
       clsan report [OPTIONS] PATH...          show recordings; see clsan report --help
       clsan watch [OPTIONS] PID|DIR           show what a running process has alive, and what grows
       clsan snapshot [OPTIONS] PID            write a recording of a running process
       clsan doctor                            show the loader and drivers, and try clsan on each device
)";

constexpr const char* kLaunchFooter =
    R"(Each option is also a key of CLSAN_OPTIONS, as in CLSAN_OPTIONS=output=DIR:stack_depth=8.
Exit status: the program's own, except that 0 becomes 23 when there is an error.)";

constexpr const char* kViewUsage = R"(Shows recordings, merged into one report.

Usage: clsan report [OPTIONS] PATH...
)";

constexpr const char* kViewFooter = "Exit status: 0, or 23 when there is an error, or 2 for bad input.";

constexpr const char* kWatchUsage =
    R"(Shows the live objects of a process that runs under clsan, by site, and what grows.

Usage: clsan watch [OPTIONS] PID|DIR
)";

constexpr const char* kSnapshotUsage =
    R"(Writes a recording of a process that runs under clsan, as it is now, and prints its path.
To see what has grown between two: clsan report --baseline EARLIER LATER

Usage: clsan snapshot [OPTIONS] PID
)";

void AddOption(CLI::App& app, const OptionInfo& option, Options& options) {
  const auto set = [&option, &options](const std::string& value) {
    try {
      option.Set(options, value);
    } catch (const InputError& error) {
      throw InputError(Cat(option.Flag(), ": ", error.what()));
    }
  };
  const std::string initial = option.Get(Options());
  const std::string help =
      Cat(option.help, initial.empty() || option.IsSwitch() ? "" : Cat(" (default: ", initial, ")"));
  CLI::Option* added =
      option.IsSwitch()
          ? app.add_flag(option.Flag(), help)->each(set)
          : app.add_option_function<std::string>(option.Flag(), set, help)->type_name(std::string(option.syntax));
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void AddOptions(CLI::App& app, const std::set<std::string_view>& keys, Options& options) {
  for (const OptionInfo& option : AllOptions()) {
    if (keys.contains(option.key)) AddOption(app, option, options);
  }
}

// The manual page and the completion read this layout. CLI11's own differs from version to version.
std::string Help(const CLI::App& app) {
  constexpr size_t kColumn = 38;
  std::string text = Cat(app.get_description(), "\n\nOptions:\n");
  for (const CLI::Option* option : app.get_options()) {
    const std::string syntax = option->get_items_expected_max() == 0 ? "" : Cat(" ", option->get_type_name());
    const std::string name = Cat("  ", option->get_name(false, true), syntax);
    text += name.size() < kColumn ? name + std::string(kColumn - name.size(), ' ')
                                  : Cat(name, "\n", std::string(kColumn, ' '));
    text += Cat(option->get_description(), "\n");
  }
  return app.get_footer().empty() ? text : Cat(text, "\n", app.get_footer(), "\n");
}

// Returns the text to print in place of doing anything, if there is one.
std::optional<PrintRequest> Parse(CLI::App& app, std::vector<std::string> arguments,
                                  std::vector<std::string>& operands) {
  app.set_version_flag("--version", "clsan " CLSAN_VERSION);
  app.allow_extras();
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return PrintRequest{Help(app)};
  } catch (const CLI::CallForVersion& version) {
    return PrintRequest{Cat(version.what(), "\n")};
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  // Operands are taken as they were typed: as values of an option, CLI11 would split "[a,b]" into two.
  bool flags_ended = false;
  for (std::string& word : app.remaining()) {
    if (!flags_ended && word == "--") {
      flags_ended = true;
    } else if (!flags_ended && word.size() > 1 && word[0] == '-') {
      std::vector<std::string> flags;
      for (const CLI::Option* option : app.get_options()) flags.push_back(option->get_name());
      const std::string flag = word.substr(0, word.find('='));
      throw InputError(Cat("unknown option ", flag, "; did you mean ", Nearest(flag, flags), "?"));
    } else {
      operands.push_back(std::move(word));
      flags_ended = flags_ended || app.get_prefix_command();
    }
  }
  return std::nullopt;
}

Request ParseLaunch(const std::vector<std::string>& arguments) {
  LaunchRequest request;
  const char* inherited = std::getenv(kOptionsVariable);
  const std::vector<std::string> problems = ParseOptions(inherited ? inherited : "", request.options);
  CLI::App app(kLaunchUsage, "clsan");
  app.footer(kLaunchFooter)->prefix_command();
  for (const OptionInfo& option : AllOptions()) AddOption(app, option, request.options);
  if (auto text = Parse(app, arguments, request.command)) return *text;
  if (!problems.empty()) throw InputError(problems.front());
  if (request.command.empty()) throw InputError("no program to run; see clsan --help");
  return request;
}

Request ParseView(const std::vector<std::string>& arguments) {
  ViewRequest request;
  CLI::App app(kViewUsage, "clsan report");
  app.footer(kViewFooter);
  const std::vector<std::string> formats = {"text", "json", "html", "sarif", "junit", "suppressions"};
  app.add_option("--format", request.format, "Format of the report (default: text)")
      ->transform(CLI::IsMember(formats, CLI::ignore_case).description(""))
      ->type_name(Join(formats, "|"));
  const auto add_list = [&](const char* flag, std::vector<std::string>& list, const char* syntax, const char* help) {
    return app
        .add_option_function<std::string>(
            flag, [](const std::string&) {}, help)
        ->each([&list](const std::string& value) { list.push_back(value); })
        ->type_name(syntax)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->trigger_on_parse();
  };
  add_list("--baseline", request.baseline, "PATH", "Recordings to compare with; only new errors fail");
  app.add_flag("--only-new", request.selection.only_new, "Show only findings that the baseline lacks");
  add_list("--kind", request.selection.kinds, "KIND", "Show only findings of this kind");
  add_list("--object", request.selection.objects, "TYPE",
           "Show only findings about this type, such as buffer or event");
  add_list("--kernel", request.selection.kernels, "PATTERN", "Show only findings that name a matching kernel");
  add_list("--module", request.selection.modules, "PATTERN", "Show only findings with a frame in a matching module");
  add_list("--label", request.selection.labels, "PATTERN", "Show only findings of a matching test or span");
  app.add_flag("--all-frames", request.all_frames,
               "Do not fold the frames of wrappers and runtimes, nor shorten long names");
  // It need not exist: the recording may come from another machine.
  app.add_option("--source-root", request.source_root, "What SARIF paths are relative to (default: the working folder)")
      ->type_name("DIR");
  AddOptions(app,
             {"color", "suppressions", "default_suppressions", "min_leak_count", "warn_made_once", "full_report",
              "fail_on_unchecked"},
             request.options);
  if (auto text = Parse(app, arguments, request.paths)) return *text;
  if (request.paths.empty()) throw InputError("no recording to show; name the folder that was given to --output");
  if (request.selection.only_new && request.baseline.empty()) throw InputError("--only-new needs a --baseline");
  std::vector<std::string> kinds;
  for (const KindInfo& info : kKinds) kinds.emplace_back(info.name);
  for (std::string& kind : request.selection.kinds) {
    kind = Lowercase(kind);
    if (!KindNamed(kind))
      throw InputError(Cat("--kind: unknown kind ", Quoted(kind), "; did you mean ", Nearest(kind, kinds), "?"));
  }
#define X(enumerator, noun, ...) Lowercase(noun),
  const std::vector<std::string> types = {CLSAN_OBJECT_TYPES(X) "user event", "variable", "local argument", "pointer"};
#undef X
  for (std::string& type : request.selection.objects) {
    type = Lowercase(type);
    if (type == "svm" || type == "usm") type += " allocation";
    if (std::count(types.begin(), types.end(), type) == 0)
      throw InputError(Cat("--object: unknown type ", Quoted(type), "; did you mean ", Nearest(type, types), "?"));
  }
  return request;
}

// Zero unless it is a process id.
pid_t AsProcess(const std::string& word) {
  pid_t process = 0;
  std::string_view digits = Trim(word);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  return std::from_chars(digits.begin(), digits.end(), process).ptr == digits.end() && process > 0 ? process : 0;
}

Request ParseWatch(const std::vector<std::string>& arguments) {
  WatchRequest request;
  CLI::App app(kWatchUsage, "clsan watch");
  app.add_option("--interval", request.interval, "Seconds between two looks (default: 1)")
      ->check(CLI::Range(0.01, 86'400.0).description(""))
      ->type_name("SECONDS");
  app.add_option("--count", request.count, "Stop after this many looks (default: when the process ends)")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->type_name("N");
  app.add_option("--top", request.top, "Show this many sites of each process (default: 10)")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N");
  AddOptions(app, {"color"}, request.options);
  std::vector<std::string> operands;
  if (auto text = Parse(app, arguments, operands)) return *text;
  if (operands.size() != 1) throw InputError("name one process id, or the folder that was given to --output");
  request.folder = operands[0];
  request.process = AsProcess(operands[0]);
  return request;
}

Request ParseSnapshot(const std::vector<std::string>& arguments) {
  SnapshotRequest request;
  CLI::App app(kSnapshotUsage, "clsan snapshot");
  app.add_option("--output", request.output, "Write it into this folder (default: the working folder)")
      ->type_name("DIR");
  std::vector<std::string> operands;
  if (auto text = Parse(app, arguments, operands)) return *text;
  request.process = operands.size() == 1 ? AsProcess(operands[0]) : 0;
  if (request.process == 0) throw InputError("name one process id; see clsan snapshot --help");
  return request;
}

Request ParseDoctor(const std::vector<std::string>& arguments) {
  DoctorRequest request;
  CLI::App app(
      "Shows the OpenCL loader and drivers, plants a leak and an overrun on each device, and says which ways "
      "of\nattaching find them.\n\nUsage: clsan doctor\n",
      "clsan doctor");
  app.footer("Exit status: 0 if the launcher finds both on every device, else 1.");
  app.add_option("--probe", request.probe)->expected(2, 3)->group("");
  std::vector<std::string> operands;
  if (auto text = Parse(app, arguments, operands)) return *text;
  if (!operands.empty()) throw InputError("clsan doctor takes no arguments");
  return request;
}

}  // namespace

Request ParseCommandLine(std::vector<std::string> arguments) {
  const std::map<std::string, Request (*)(const std::vector<std::string>&)> commands = {
      {"report", ParseView}, {"watch", ParseWatch}, {"snapshot", ParseSnapshot}, {"doctor", ParseDoctor}};
  const auto command = commands.find(arguments.empty() ? "" : arguments[0]);
  if (command == commands.end()) return ParseLaunch(arguments);
  arguments.erase(arguments.begin());
  return command->second(arguments);
}

}  // namespace clsan
