#include "support/installation.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>

#include "support/immortal.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

fs::path OwnFile() {
  Dl_info ignored{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(OwnFile), &ignored, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  const fs::path file = module->l_name;
  if (file.empty()) return "/proc/self/exe";
  // The program may have changed its working folder since.
  std::array<char, PATH_MAX> origin{};
  return file.is_relative() && dlinfo(module, RTLD_DI_ORIGIN, origin.data()) == 0 ? origin.data() / file.filename()
                                                                                  : file;
}

struct Prefix {
  std::error_code ignored;
  fs::path path = fs::canonical(OwnFile(), ignored).parent_path().parent_path();
};

}  // namespace

const fs::path& InstallPrefix() { return Immortal<Prefix>().path; }

}  // namespace clsan
