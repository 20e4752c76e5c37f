#include "watch.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <iomanip>
#include <sstream>

#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "report/text_format.h"
#include "support/files.h"
#include "support/text.h"
#include "watch_sources.h"

namespace clsan {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostStacks = 3;

// One site, since the first look.
struct Trend {
  void Update(const SiteState& site) {
    rises += site.count > count ? 1 : 0;
    falls += site.count < count ? 1 : 0;
    count = site.count;
    bytes = site.bytes;
  }

  // What each request makes and releases falls as often as it rises.
  bool KeepsRising() const { return count > first_count && rises >= 2 && rises > 2 * falls; }

  uint64_t first_count = 0;
  uint64_t first_bytes = 0;
  uint64_t count = first_count;
  uint64_t bytes = first_bytes;
  uint64_t rises = 0;
  uint64_t falls = 0;
};

struct Row {
  StackId stack;
  std::string object;
  Trend trend;
  bool is_growing;
};

std::string Change(uint64_t before, uint64_t now) {
  return now == before ? "" : now > before ? Cat("+", now - before) : Cat("-", before - now);
}

class ProcessView {
 public:
  ProcessView(const WatchRequest& request, const TextStyle& style, Symbolizer& symbolizer)
      : request_(request), style_(style), symbolizer_(symbolizer) {}

  std::string Show(Recording now) {
    for (Finding& growth : now.GrowthFindings()) now.AddFinding(std::move(growth));
    std::set<StackId> growing;
    for (const auto& [id, finding] : now.findings) {
      if (finding.kind == Kind::kGrowth && !finding.sites.empty()) growing.insert(finding.sites[0].stack);
    }
    const auto sites = std::exchange(now.sites, {});  // The report would name the frames of them all.
    const Report report = BuildReport({now}, symbolizer_);
    const std::vector<Row> rows = Update(sites, growing);
    return Cat(Heading(report, rows), Table(now, rows), Growing(now, rows), "\n");
  }

 private:
  std::vector<Row> Update(const std::map<StackId, SiteState>& sites, const std::set<StackId>& growing) {
    std::vector<Row> rows;
    for (const auto& [stack, site] : sites) {
      Trend& trend = trends_.try_emplace(stack, has_looked_ ? Trend() : Trend{site.count, site.bytes}).first->second;
      trend.Update(site);
      if (trend.count != 0 || trend.first_count != 0)
        rows.push_back(
            {stack, site.object, trend, trend.KeepsRising() || (growing.contains(stack) && trend.count != 0)});
    }
    has_looked_ = true;
    std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
      return std::tie(a.is_growing, a.trend.bytes, a.trend.count) >
             std::tie(b.is_growing, b.trend.bytes, b.trend.count);
    });
    return rows;
  }

  std::string Heading(const Report& report, const std::vector<Row>& rows) const {
    LiveObjects all;
    for (const Row& row : rows) {
      all.count += row.trend.count;
      all.bytes += row.trend.bytes;
    }
    const ReportedProcess& process = report.processes[0];
    const std::string ending = process.complete ? "; it has exited" : process.death ? "; " + FormatEnding(process) : "";
    return Prefix(report) +
           style_.Line(0, kBold,
                       Cat(CountedWithBytes(all.count, "live object", all.bytes), "; ",
                           Counted(report.Count(Severity::kError), "error"), ", ",
                           Counted(report.Count(Severity::kWarning), "warning"), ending, "; watched for ",
                           (Clock::now() - start_) / std::chrono::seconds(1), " s: ", process.process.command));
  }

  std::string Table(const Recording& now, const std::vector<Row>& rows) {
    using Cell = std::string_view;
    const auto line = [](Cell count, Cell count_change, Cell bytes, Cell bytes_change, Cell object, Cell site) {
      std::ostringstream cells;
      cells << std::setw(9) << count << ' ' << std::setw(8) << count_change << ' ' << std::setw(13) << bytes << ' '
            << std::setw(13) << bytes_change << "  " << std::left << std::setw(10) << object << "  " << site;
      return cells.str();
    };
    std::string text = style_.Line(0, kDim, line("COUNT", "CHANGE", "BYTES", "CHANGE", "OBJECT", "WHERE"));
    for (size_t i = 0; i < std::min<size_t>(rows.size(), request_.top); ++i) {
      const Trend& trend = rows[i].trend;
      text += line(Cat(trend.count), Change(trend.first_count, trend.count), trend.bytes == 0 ? "-" : Cat(trend.bytes),
                   Change(trend.first_bytes, trend.bytes), Printable(rows[i].object),
                   FormatSiteAndCaller(StackOf(now, rows[i].stack), style_)) +
              '\n';
    }
    if (rows.size() <= request_.top) return text;
    return text + style_.Line(1, kDim, Cat("and ", Counted(rows.size() - request_.top, "more site")));
  }

  std::string Growing(const Recording& now, const std::vector<Row>& rows) {
    std::string text;
    for (size_t i = 0; i < std::min(rows.size(), kMostStacks) && rows[i].is_growing; ++i) {
      const Trend& trend = rows[i].trend;
      text += style_.Line(0, kYellow,
                          Cat("growing: ", CountedWithBytes(trend.count, rows[i].object, trend.bytes), ", created at"));
      text += FormatStack(StackOf(now, rows[i].stack), 2, style_);
    }
    return text;
  }

  const Stack& StackOf(const Recording& now, StackId id) {
    const auto [known, is_new] = stacks_.try_emplace(id, now.FindStack(id).value_or(Stack()));
    if (is_new && !known->second.symbolized) symbolizer_.Symbolize(known->second);
    return known->second;
  }

  const WatchRequest& request_;
  const TextStyle& style_;
  Symbolizer& symbolizer_;
  const Clock::time_point start_ = Clock::now();
  bool has_looked_ = false;
  std::map<StackId, Trend> trends_;
  std::map<StackId, Stack> stacks_;
};

// Takes the place of the last one. What does not fit is left out, or the top would scroll away.
std::string AsScreen(std::string_view text) {
  winsize size{};
  const size_t rows = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1 ? size.ws_row - 1U : SIZE_MAX;
  std::string screen = "\033[H\033[2J\033[?7l";
  for (size_t row = 0; const std::string_view line : Split(text, "\n")) {
    if (row++ < rows) screen += Cat(line, "\n");
  }
  return screen + "\033[?7h";
}

}  // namespace

int Watch(const WatchRequest& request) {
  const std::unique_ptr<WatchSource> source = WatchSource::For(request);
  TextStyle style = TextStyle::For(STDOUT_FILENO, request.options);
  style.is_brief = true;
  const bool redraws = isatty(STDOUT_FILENO) && request.count != 1;
  Symbolizer symbolizer;
  std::map<Process::Key, ProcessView> views;
  bool is_waiting = false;
  for (uint64_t looks = 1;; ++looks) {
    std::string text;
    for (Recording& now : source->Look()) {
      ProcessView& view = views.try_emplace(now.header.process.Identity(), request, style, symbolizer).first->second;
      text += view.Show(std::move(now));
    }
    const bool was_waiting = std::exchange(is_waiting, text.empty() && !source->IsOver());
    if (is_waiting && !was_waiting) text = "Waiting for a process that calls OpenCL and may be watched.\n";
    if (!text.empty() && !WriteAll(STDOUT_FILENO, redraws ? AsScreen(text) : text))
      throw InputError(Cat("cannot write: ", LastSystemError()));
    if (source->IsOver()) WriteAll(STDOUT_FILENO, "No process is left to watch.\n");
    if (source->IsOver() || looks == request.count) return 0;
    std::this_thread::sleep_for(std::chrono::duration<double>(request.interval));
  }
}

}  // namespace clsan
