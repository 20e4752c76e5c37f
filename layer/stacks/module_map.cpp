#include "stacks/module_map.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>

#include "report/symbolizer.h"

namespace clsan {
namespace {

// `visit` returns true to stop.
template <class Visit>
void ForEachLoaded(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* info, size_t, void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; },
                  &visit);
}

std::string BuildId(const dl_phdr_info& info) {
  for (const ElfW(Phdr) & header : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (header.p_type != PT_NOTE) continue;
    const auto aligned = [step = std::max<size_t>(header.p_align, 4)](size_t n) {
      return (n + step - 1) / step * step;
    };
    const auto* notes = reinterpret_cast<const unsigned char*>(info.dlpi_addr + header.p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= header.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const size_t description = aligned(at + sizeof *note + note->n_namesz);
      at = aligned(description + note->n_descsz);
      if (at <= header.p_memsz && note->n_type == NT_GNU_BUILD_ID && std::memcmp(note + 1, "GNU", 4) == 0) {
        return FormatBuildId(notes + description, note->n_descsz);
      }
    }
  }
  return "";
}

std::string AbsolutePath(const char* name) {
  if (*name == '/') return name;
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(*name ? name : "/proc/self/exe", error);
  return error ? name : path.string();
}

}  // namespace

uint64_t UnloadCount() {
  uint64_t count = 0;
  ForEachLoaded([&](const dl_phdr_info& info) {
    count = info.dlpi_subs;
    return true;
  });
  return count;
}

void ModuleMap::Refresh() {
  bool first = true;
  ForEachLoaded([&](const dl_phdr_info& info) {
    if (std::exchange(first, false)) {
      const uint64_t changes = info.dlpi_adds + info.dlpi_subs;
      if (std::exchange(changes_seen_, changes) == changes) return true;
      segments_.clear();
    }
    Module loaded{AbsolutePath(info.dlpi_name), BuildId(info), info.dlpi_addr};
    const auto known = std::find(modules_.begin(), modules_.end(), loaded);
    const Module* module = known != modules_.end() ? &*known : &modules_.emplace_back(std::move(loaded));
    for (const ElfW(Phdr) & header : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
      const uintptr_t start = info.dlpi_addr + header.p_vaddr;
      if (header.p_type == PT_LOAD) segments_[start] = {start + header.p_memsz, module};
    }
    return false;
  });
}

const Module* ModuleMap::Find(uintptr_t address) const {
  auto segment = segments_.upper_bound(address);
  if (segment == segments_.begin()) return nullptr;
  --segment;
  return address < segment->second.end ? segment->second.module : nullptr;
}

}  // namespace clsan
