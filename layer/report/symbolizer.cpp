#include "report/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "report/names.h"
#include "support/dependency.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan {
namespace {

// clang-format off
#define CLSAN_LIBDW_FUNCTIONS(X)                                                                                     \
  X(dwfl_begin) X(dwfl_end) X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_build_id_find_debuginfo)                    \
  X(dwfl_module_build_id) X(dwfl_module_addrinfo) X(dwfl_module_nextcu) X(dwarf_ranges) X(dwarf_getsrc_die)          \
  X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_haspc)                     \
  X(dwarf_attr_integrate) X(dwarf_formstring) X(dwarf_formudata) X(dwarf_getsrcfiles) X(dwarf_filesrc)                   \
  X(dwelf_elf_begin) X(dwelf_elf_gnu_build_id) X(elf_end)
// clang-format on

int FindDebugFile(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* file,
                  const char* link, GElf_Word crc, char** found);

struct Libdw {
  Dependency library{"libdw.so.1"};
#define X(name) decltype(&::name) name = library.Find<decltype(::name)>(#name);
  CLSAN_LIBDW_FUNCTIONS(X)
#undef X
  Dwfl_Callbacks callbacks{nullptr, FindDebugFile, nullptr, nullptr};
};

const Libdw& Dw() { return Immortal<Libdw>(); }

std::string BuildId(Dwfl_Module* module) {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int size = Dw().dwfl_module_build_id(module, &bytes, &address);
  return FormatBuildId(bytes, static_cast<size_t>(std::max(size, 0)));
}

// libdw's standard search also starts debuginfod and libcurl, which crashes in a process that is exiting.
int FindDebugFile(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* file,
                  const char* link, GElf_Word crc, char** found) {
  const int installed = Dw().dwfl_build_id_find_debuginfo(module, data, name, base, file, link, crc, found);
  if (installed >= 0 || !file || !link || crc == 0) return installed;
  for (const char* folder : {".", ".debug"}) {
    const int beside = open((std::filesystem::path(file).parent_path() / folder / link).c_str(), O_RDONLY | O_CLOEXEC);
    if (beside < 0) continue;
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(Dw().dwelf_elf_begin(beside), Dw().elf_end);
    const void* id = nullptr;
    const ssize_t size = Dw().dwelf_elf_gnu_build_id(elf.get(), &id);
    if (size > 0 && FormatBuildId(static_cast<const unsigned char*>(id), static_cast<size_t>(size)) == BuildId(module))
      return beside;
    close(beside);
  }
  return -1;
}

// What follows a dot or an at sign marks a compiler's clone or a symbol version.
std::string NameOfSymbol(const std::string& symbol) {
  return Demangle(symbol.substr(0, symbol.find_first_of(".@", 1)));
}

std::string TextAttribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = Dw().dwarf_formstring(Dw().dwarf_attr_integrate(&die, name, &attribute));
  return text ? text : "";
}

Dwarf_Word NumberAttribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  Dw().dwarf_formudata(Dw().dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

std::string FunctionName(Dwarf_Die& die) {
  const std::string linkage = TextAttribute(die, DW_AT_linkage_name);
  return linkage.empty() ? TextAttribute(die, DW_AT_name) : NameOfSymbol(linkage);
}

std::string SourcePath(Dwarf_Die& unit, const char* file) {
  if (!file) return "";
  return (std::filesystem::path(TextAttribute(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

template <class Visit>
void ForEachChild(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  for (int end = Dw().dwarf_child(&parent, &child); end == 0; end = Dw().dwarf_siblingof(&child, &child)) visit(child);
}

// Finds the entry whose code holds an address. libdw's own look-ups need .debug_aranges, which Clang does not write,
// and do not descend into the classes of lambdas.
class AddressIndex {
 public:
  void Add(Dwarf_Die& die) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = Dw().dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      if (start != 0 && start < end) ranges_.try_emplace(start, end, die);  // The linker moves dropped code to 0.
    }
  }

  void AddFunctionsUnder(Dwarf_Die& parent) {
    ForEachChild(parent, [&](Dwarf_Die& child) {
      if (Dw().dwarf_tag(&child) == DW_TAG_subprogram) Add(child);
      AddFunctionsUnder(child);
    });
  }

  Dwarf_Die* Find(Dwarf_Addr address) {
    auto range = ranges_.upper_bound(address);
    if (range == ranges_.begin()) return nullptr;
    auto& [end, die] = (--range)->second;
    return address < end ? &die : nullptr;
  }

 private:
  std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> ranges_;
};

// Outermost first.
void CollectInlinedCalls(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  ForEachChild(scope, [&](Dwarf_Die& child) {
    if (Dw().dwarf_haspc(&child, address) != 1) return;
    if (Dw().dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    CollectInlinedCalls(child, address, calls);
  });
}

}  // namespace

class Symbolizer::Module {
 public:
  explicit Module(const std::string& path) : session_(Dw().dwfl_begin(&Dw().callbacks), Dw().dwfl_end) {
    struct stat status {};
    if (!session_ || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    module_ = Dw().dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    Dw().dwfl_report_end(session_.get(), nullptr, nullptr);
    if (!module_) return;
    build_id_ = BuildId(module_);
    for (Dwarf_Die* unit = nullptr; (unit = Dw().dwfl_module_nextcu(module_, unit, &bias_));) units_.Add(*unit);
  }

  // Innermost first.
  std::vector<Frame> Resolve(const Frame& raw) {
    if (!module_ || raw.build_id != build_id_) return {raw};
    std::vector<Frame>& frames = resolved_[raw.offset];
    if (frames.empty()) frames = LookUp(raw);
    return frames;
  }

 private:
  std::vector<Frame> LookUp(Frame frame) {
    GElf_Off inside = 0;
    GElf_Sym symbol{};
    const char* name = Dw().dwfl_module_addrinfo(module_, frame.offset, &inside, &symbol, nullptr, nullptr, nullptr);
    // In a stripped module the nearest symbol is usually another function's.
    if (name && inside < symbol.st_size) frame.function = NameOfSymbol(name);

    const Dwarf_Addr address = frame.offset - bias_;
    Dwarf_Die* unit = units_.Find(address);
    if (!unit) return {frame};
    if (Dwarf_Line* line = Dw().dwarf_getsrc_die(unit, address)) {
      int number = 0;
      Dw().dwarf_lineno(line, &number);
      frame.file = SourcePath(*unit, Dw().dwarf_linesrc(line, nullptr, nullptr));
      frame.line = static_cast<uint32_t>(number);
    }
    const auto [functions, is_new] = functions_.try_emplace(unit->addr);
    if (is_new) functions->second.AddFunctionsUnder(*unit);
    Dwarf_Die* function = functions->second.Find(address);
    if (!function) return {frame};
    if (frame.function.empty()) frame.function = FunctionName(*function);

    std::vector<Dwarf_Die> calls;
    CollectInlinedCalls(*function, address, calls);
    Dwarf_Files* files = nullptr;
    Dw().dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<Frame> frames;
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      Frame& inlined = frames.emplace_back(frame);
      inlined.function = FunctionName(*call);
      inlined.inlined = true;
      frame.file =
          SourcePath(*unit, Dw().dwarf_filesrc(files, NumberAttribute(*call, DW_AT_call_file), nullptr, nullptr));
      frame.line = static_cast<uint32_t>(NumberAttribute(*call, DW_AT_call_line));
    }
    frames.push_back(frame);
    return frames;
  }

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::string build_id_;
  Dwarf_Addr bias_ = 0;
  AddressIndex units_;
  std::map<const void*, AddressIndex> functions_;  // By compilation unit.
  std::map<uint64_t, std::vector<Frame>> resolved_;
};

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

bool Symbolizer::Available() { return Dw().dwfl_begin != nullptr; }

void Symbolizer::Symbolize(Stack& stack) {
  if (stack.symbolized || !Available()) return;
  std::vector<Frame> named;
  for (const Frame& frame : stack.frames) {
    if (frame.module.empty() || frame.module == kPythonModule) {
      named.push_back(frame);
      continue;
    }
    std::unique_ptr<Module>& module = modules_[frame.module];
    if (!module) module = std::make_unique<Module>(frame.module);
    for (Frame& resolved : module->Resolve(frame)) named.push_back(std::move(resolved));
  }
  stack.frames = std::move(named);
  stack.symbolized = true;
}

std::string FormatBuildId(const unsigned char* bytes, size_t size) {
  std::string text;
  for (size_t i = 0; i < size; ++i) text += Hex(0x100U + bytes[i]).substr(3);
  return text;
}

}  // namespace clsan
