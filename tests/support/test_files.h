#pragma once

#include <string>

namespace clsan::test {

std::string BuildFolder();
std::string PythonPath();
inline std::string ClsanPath() { return BuildFolder() + "/bin/clsan"; }
inline std::string LibraryPath() { return BuildFolder() + "/lib/libclsan.so"; }
inline std::string ScenariosPath() { return BuildFolder() + "/tests/clsan_scenarios"; }
inline std::string DataPath(const std::string& name) { return BuildFolder() + "/tests/data/" + name; }

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, const std::string& contents);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& Path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace clsan::test
