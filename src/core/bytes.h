#pragma once

#include <bit>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace gcsink {

// A growable byte array for the hot path. Unlike std::string it can be written past its end
// before it is told how much, and a large one grows in place, without a second copy in memory.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view text) { append(text); }
  Bytes(Bytes&& other) noexcept { swap(other); }
  Bytes& operator=(Bytes&& other) noexcept {
    Bytes(std::move(other)).swap(*this);
    return *this;
  }
  ~Bytes() { std::free(data_); }

  [[nodiscard]] char* data() { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_, size_}; }

  // Makes room for `count` more bytes and returns where they go. Follow with advance().
  [[nodiscard]] char* spare(std::size_t count) {
    if (capacity_ - size_ < count) [[unlikely]]
      grow(count);
    return data_ + size_;
  }
  void advance(std::size_t count) { size_ += count; }

  void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(spare(text.size()), text.data(), text.size());
    size_ += text.size();
  }
  void push_back(char byte) {
    *spare(1) = byte;
    ++size_;
  }

  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  void erase_front(std::size_t count);

  // Clears, and gives the memory back if one large job has left more than `keep` bytes of it.
  void clear_and_trim(std::size_t keep) {
    if (capacity_ > keep) *this = Bytes();
    clear();
  }

  void swap(Bytes& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(std::size_t count);

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

template <typename Number>
Number load_big_endian(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return std::endian::native == std::endian::little ? std::byteswap(number) : number;
}

template <typename Number>
void store_big_endian(Number number, char* bytes) {
  if (std::endian::native == std::endian::little) number = std::byteswap(number);
  std::memcpy(bytes, &number, sizeof number);
}

}  // namespace gcsink
