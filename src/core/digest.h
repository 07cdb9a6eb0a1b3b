#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace gcsink {

// Pass the result so far as `previous` to continue over more bytes.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t previous = 0);

// Raw digests; see to_hex() for text.
std::string md5(std::string_view bytes);
std::string sha256(std::string_view bytes);
std::string sha512(std::string_view bytes);

// Unpredictable bytes.
std::string random_bytes(std::size_t count);

}  // namespace gcsink
