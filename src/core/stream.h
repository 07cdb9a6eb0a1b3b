#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "core/bytes.h"
#include "core/result.h"

namespace gcsink {

// A stream of bytes that is pulled piece by piece, by one thread at a time.
class Reader {
 public:
  virtual ~Reader() = default;

  // The next piece, valid until the next call. It is empty at the end, and only there.
  [[nodiscard]] virtual Result<std::string_view> next() = 0;
};

// Takes a stream of bytes that is pushed piece by piece. An error ends the stream.
using Writer = std::function<Result<void>(std::string_view)>;

// Reads bytes that the caller keeps alive.
class ViewReader final : public Reader {
 public:
  explicit ViewReader(std::string_view bytes) : rest_(bytes) {}
  Result<std::string_view> next() override { return std::exchange(rest_, {}); }

 private:
  std::string_view rest_;
};

// Reads a file, pipe or terminal that the caller keeps open. `name` is for errors.
class DescriptorReader final : public Reader {
 public:
  DescriptorReader(int descriptor, std::string name)
      : descriptor_(descriptor), name_(std::move(name)) {}
  Result<std::string_view> next() override;

 private:
  int descriptor_;
  std::string name_;
  Bytes piece_;
};

// Writes to a blocking descriptor that the caller keeps open. `name` is for errors.
Writer descriptor_writer(int descriptor, std::string name);

[[nodiscard]] Result<void> copy_stream(Reader& from, const Writer& to);

// Fails with `too_large` as soon as the stream passes `limit` bytes.
[[nodiscard]] Result<Bytes> read_all(Reader& reader, std::size_t limit);

// Reads a whole small file, such as a configuration or a key.
[[nodiscard]] Result<std::string> read_file(const std::string& path, std::size_t limit);

}  // namespace gcsink
