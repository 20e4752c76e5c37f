#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace clsan {

// Something wrong with what the user gave. The message is complete and is shown as it is.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What errno means now.
std::string LastSystemError();

// Throws InputError if the file cannot be read or is longer than `limit` bytes.
std::string ReadFile(const std::string& path, size_t limit);

// When it last changed, which cp -p cannot put back, in milliseconds since 1970. Empty unless it is a regular file.
std::optional<uint64_t> ModifiedMs(const std::string& path);

// Empty if it has gone.
std::string WorkingFolder();

// Leaves the cause in errno when it fails.
bool WriteAll(int descriptor, std::string_view text);

// Creates the folder if need be, proves that it takes files, and returns its absolute path. Throws InputError.
std::string PrepareOutputFolder(const std::string& path);

// Creates its folder if need be. Another process sees all of the old contents or all of the new.
bool ReplaceFile(const std::string& path, std::string_view contents);

}  // namespace clsan
