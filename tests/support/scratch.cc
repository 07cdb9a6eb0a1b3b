#include "support/scratch.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/stream.h"
#include "core/units.h"
#include "observe/log.h"

namespace gcsink::test {
namespace {

void assign_variable(const std::string& name, const std::optional<std::string>& value) {
  value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
}

}  // namespace

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "gcsink-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::path(std::string_view relative) const {
  return fmt::format("{}/{}", path_, relative);
}

std::string TemporaryFolder::write(std::string_view relative, std::string_view content) const {
  const std::filesystem::path file = path(relative);
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string TemporaryFolder::read(std::string_view relative) const {
  return read_file(path(relative), gib).value();
}

std::vector<std::string> TemporaryFolder::files(std::string_view relative) const {
  std::vector<std::string> found;
  std::error_code gone;  // A running daemon may remove what is being listed.
  for (std::filesystem::recursive_directory_iterator entry(path(relative), gone), end;
       !gone && entry != end; entry.increment(gone)) {
    if (!entry->is_directory(gone))
      found.push_back(entry->path().lexically_relative(path(relative)));
  }
  std::ranges::sort(found);
  return found;
}

ScopedVariable::ScopedVariable(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  assign_variable(name_, value);
}

ScopedVariable::~ScopedVariable() { assign_variable(name_, before_); }

CapturedLog::CapturedLog() {
  log::redirect([this](log::Level, std::string_view message) {
    const std::lock_guard lock(mutex_);
    text_.append(message).push_back('\n');
  });
}

CapturedLog::~CapturedLog() { log::redirect(nullptr); }

std::string CapturedLog::text() const {
  const std::lock_guard lock(mutex_);
  return text_;
}

}  // namespace gcsink::test
