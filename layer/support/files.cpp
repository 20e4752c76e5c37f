#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "support/text.h"

namespace clsan {

std::string LastSystemError() { return std::generic_category().message(errno); }

std::string ReadFile(const std::string& path, size_t limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  std::array<char, 4096> block{};
  while (const size_t got = file ? std::fread(block.data(), 1, block.size(), file.get()) : 0) {
    text.append(block.data(), got);
    if (text.size() > limit) throw InputError(Cat(Quoted(path), " is over the limit of ", limit, " bytes"));
  }
  if (!file || std::ferror(file.get())) throw InputError(Cat("cannot read ", Quoted(path), ": ", LastSystemError()));
  return text;
}

std::optional<uint64_t> ModifiedMs(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return static_cast<uint64_t>(status.st_ctim.tv_sec) * 1000 +
         static_cast<uint64_t>(status.st_ctim.tv_nsec) / 1'000'000;
}

std::string WorkingFolder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

bool WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

std::string PrepareOutputFolder(const std::string& path) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::absolute(path, error);
  if (!error) std::filesystem::create_directories(folder, error);
  // Only a real file proves it: access() says yes to root for /proc and for some network mounts.
  std::string probe = folder / ".clsan-XXXXXX";
  const int descriptor = error ? -1 : mkstemp(probe.data());
  if (descriptor < 0) {
    throw InputError(
        Cat("cannot write to output folder ", Quoted(path), ": ", error ? error.message() : LastSystemError()));
  }
  close(descriptor);
  unlink(probe.c_str());
  return folder;
}

bool ReplaceFile(const std::string& path, std::string_view contents) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  std::string draft = path + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return false;
  const bool written = WriteAll(file, contents);
  if (close(file) == 0 && written && rename(draft.c_str(), path.c_str()) == 0) return true;
  unlink(draft.c_str());
  return false;
}

}  // namespace clsan
