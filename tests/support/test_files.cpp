#include "support/test_files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace clsan::test {

namespace fs = std::filesystem;

std::string BuildFolder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string PythonPath() { return CLSAN_PYTHON; }

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void WriteFile(const std::string& path, const std::string& contents) {
  if (!(std::ofstream(path, std::ios::binary) << contents)) throw std::runtime_error("cannot write " + path);
}

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "clsan-test-XXXXXX") {
  if (!mkdtemp(path_.data())) throw std::runtime_error("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace clsan::test
