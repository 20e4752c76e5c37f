#pragma once

#include <string>

#include "report/recording.h"

namespace clsan {

// This process's recording on disk, if its settings ask for one.
class RecordingFile {
 public:
  explicit RecordingFile(const Process& process);

  // A failure costs one warning, and ends the recording.
  void Append(const Record& record);

  // For a record that only a later one gives a use. It is written with the next.
  void AppendLater(const Record& record);

  bool Writing() const { return !path_.empty(); }

 private:
  std::string path_;
  std::string unwritten_;
  bool created_ = false;
};

Process ThisProcess();

}  // namespace clsan
