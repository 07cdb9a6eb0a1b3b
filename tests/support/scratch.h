// What a test changes around itself, and puts back when it ends.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gcsink::test {

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view relative) const;

  // Creates the file and its folders, and returns its path.
  std::string write(std::string_view relative, std::string_view content) const;
  [[nodiscard]] std::string read(std::string_view relative) const;
  // The files at any depth under a folder, relative to it and sorted.
  [[nodiscard]] std::vector<std::string> files(std::string_view relative = "") const;

 private:
  std::string path_;
};

// Sets an environment variable, or with no value unsets it.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

// Collects the log instead of printing it.
class CapturedLog {
 public:
  CapturedLog();
  CapturedLog(const CapturedLog&) = delete;
  ~CapturedLog();

  [[nodiscard]] std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

}  // namespace gcsink::test
