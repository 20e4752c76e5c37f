#include "report/listing.h"

#include <array>
#include <unordered_map>
#include <unordered_set>

#include "report/causes.h"
#include "report/telling_frames.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr ptrdiff_t kLeastToSetApart = 3;
constexpr size_t kMostMemberLines = 12;
constexpr ptrdiff_t kMostLinesInDetail = 80;

struct Entry {
  ReportedFinding total;  // With the stacks of the first member.
  std::vector<const ReportedFinding*> members;
  bool is_set_apart;
};

void AddToTotal(ReportedFinding& total, const ReportedFinding& member) {
  Finding counts = member;
  counts.history.clear();
  counts.keeps.clear();
  total.Absorb(counts);
  for (const size_t process : member.processes) AppendUnique(total.processes, process);
}

// A retain or a release shows that the program meant to free it.
bool IsKeptForLife(const Finding& finding) { return IsSmallAndMadeOnce(finding) && finding.history.empty(); }

std::vector<Entry> ListEntries(const std::vector<ReportedFinding>& findings, const TextStyle& style) {
  std::unordered_set<std::string_view> causes_that_matter;
  for (const ReportedFinding& finding : findings) {
    if (!IsKeptForLife(finding)) causes_that_matter.insert(finding.cause);
  }
  const auto is_minor = [&](const ReportedFinding& finding) { return !causes_that_matter.contains(finding.cause); };
  const bool sets_apart =
      !style.is_full && std::count_if(findings.begin(), findings.end(), is_minor) >= kLeastToSetApart;
  std::vector<Entry> entries;
  std::unordered_map<std::string, size_t> places;
  for (const ReportedFinding& finding : findings) {
    const bool is_set_apart = sets_apart && is_minor(finding);
    const std::string group = is_set_apart ? "" : style.is_full ? Cat(entries.size()) : finding.cause;
    const auto [place, is_new] =
        places.try_emplace(Cat(Name(finding.Level()), Name(finding.novelty), group), entries.size());
    is_new ? entries.push_back({finding, {}, is_set_apart}) : AddToTotal(entries[place->second].total, finding);
    entries[place->second].members.push_back(&finding);
  }
  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return a.is_set_apart == b.is_set_apart ? RanksAbove(a.total, b.total) : b.is_set_apart;
  });
  return entries;
}

class ListWriter {
 public:
  ListWriter(const Report& report, TextStyle style) : report_(report), style_(std::move(style)) {}

  std::string Write(const std::vector<Entry>& entries) {
    std::string text;
    for (const Entry& entry : entries) text += entry.is_set_apart ? FormatSetApart(entry) : FormatInDetail(entry);
    if (!style_.is_brief && !has_left_out_) return text;
    return Cat(text, Prefix(report_), style_.Paint(kDim, "NOTE: clsan: this is shortened; --full-report gives it all"),
               "\n");
  }

 private:
  std::string FormatInDetail(const Entry& entry) {
    if (entry.members.size() == 1) return FormatFinding(report_, entry.total, style_);
    const char* shared = entry.total.kind != Kind::kLeak ? "their sites"
                         : BlamedRetain(entry.total)     ? "that retain"
                                                         : "the code that made them";
    const std::string title = Cat(entry.members.size(), " findings share ", shared, "; the first is shown above:");
    return FormatFinding(report_, entry.total, style_, style_.Line(1, kBold, title) + FormatMembers(entry, 2));
  }

  std::string FormatSetApart(const Entry& entry) {
    ReportedFinding heading = entry.total;
    heading.object = "object";
    heading.size = 0;
    heading.names.clear();
    heading.kernels.clear();
    heading.message = "made once and never released";
    has_left_out_ = true;
    const char* hint = "hint: these may be meant to last as long as the process; --warn-made-once makes them warnings";
    return Cat(FormatHeadline(report_, heading, style_), heading.is_excused ? "" : style_.Line(1, kGreen, hint),
               FormatMembers(entry, 1), "\n");
  }

  // Those that would read alike share a line.
  std::string FormatMembers(const Entry& entry, size_t depth) {
    std::vector<std::pair<std::string, ReportedFinding>> lines;
    std::unordered_map<std::string, size_t> places;
    for (const ReportedFinding* member : entry.members) {
      const std::string where =
          Cat(member->kind == Kind::kLeak ? Cat(" from ", FormatSiteAndCaller(report_.MainStack(*member), style_)) : "",
              member->label.empty() ? "" : Cat(" during ", Printable(member->label)));
      const auto [place, is_new] = places.try_emplace(member->object + where, lines.size());
      is_new ? void(lines.emplace_back(where, *member)) : AddToTotal(lines[place->second].second, *member);
    }
    std::string text;
    for (size_t i = 0; i < std::min(lines.size(), kMostMemberLines); ++i) {
      const auto& [where, sum] = lines[i];
      const std::string what = sum.kind != Kind::kLeak ? Counted(sum.count, "time")
                               : sum.count == 1        ? DescribeLeaked(sum)
                                                       : CountedWithBytes(sum.count, sum.object, sum.bytes);
      text += Cat(std::string(2 * depth, ' '), Printable(what), where, "\n");
    }
    if (lines.size() <= kMostMemberLines) return text;
    has_left_out_ = true;
    return text + style_.Line(depth, nullptr, Cat("and ", lines.size() - kMostMemberLines, " more"));
  }

  const Report& report_;
  const TextStyle style_;
  bool has_left_out_ = false;
};

using Row = std::array<std::string, 6>;

Row RowOf(const Report& report, const Entry& entry, const TellingFrames& telling, const TextStyle& style) {
  const ReportedFinding& total = entry.total;
  uint64_t bytes = total.bytes;
  for (const Damage& damage : total.damage) bytes += damage.changed;
  const bool is_mixed = entry.is_set_apart && entry.members.size() > 1;
  const std::string where = Cat(FormatSiteAndFrames(report.MainStack(total), telling.at(total.MainSite()), style),
                                total.label.empty() ? "" : Cat(" during ", Printable(total.label)),
                                entry.members.size() == 1 ? "" : Cat(", and ", entry.members.size() - 1, " more"));
  return {std::string(Name(total.novelty)),
          std::string(Info(total.kind).name),
          is_mixed ? "(made once)" : Printable(total.object),
          Cat(total.count),
          bytes != 0 ? Cat(bytes) : "-",
          where};
}

}  // namespace

std::string FormatTable(const Report& report, const TextStyle& style) {
  if (report.findings.empty() && report.fixed.empty()) return "";
  std::vector<Row> rows = {{"", "KIND", "OBJECT", "COUNT", "BYTES", "WHERE"}};
  for (const auto* findings : {&report.findings, &report.fixed}) {
    const std::vector<Entry> entries = ListEntries(*findings, style);
    std::vector<StackId> sites;
    sites.reserve(entries.size());
    for (const Entry& entry : entries) sites.push_back(entry.total.MainSite());
    const TellingFrames telling = FindTellingFrames(report.stacks, sites);
    for (const Entry& entry : entries) rows.push_back(RowOf(report, entry, telling, style));
  }
  std::array<size_t, 5> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = report.baseline ? 0 : 1; i < widths.size(); ++i) {
      const std::string space(widths[i] - row[i].size(), ' ');
      line += Cat(i < 3 ? row[i] + space : space + row[i], "  ");
    }
    text += &row == rows.data() ? style.Line(0, kBold, line + row.back()) : line + row.back() + '\n';
  }
  return text + '\n';
}

std::string FormatFindings(const Report& report, const TextStyle& style) {
  const std::vector<Entry> entries = ListEntries(report.findings, style);
  std::string text = ListWriter(report, style).Write(entries);
  if (style.is_full || std::count(text.begin(), text.end(), '\n') <= kMostLinesInDetail) return text;
  TextStyle brief = style;
  brief.is_brief = true;
  return ListWriter(report, brief).Write(entries);
}

std::string FormatText(const Report& report, const TextStyle& style) {
  return FormatFindings(report, style) + FormatClosing(report, style);
}

}  // namespace clsan
