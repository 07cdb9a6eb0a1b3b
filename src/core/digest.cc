#include "core/digest.h"

#include <isa-l/crc.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <stdexcept>

#include "core/units.h"

namespace gcsink {
namespace {

unsigned char* as_unsigned(const char* bytes) {
  return reinterpret_cast<unsigned char*>(const_cast<char*>(bytes));
}

std::string digest_with(const EVP_MD* algorithm, std::string_view bytes) {
  std::string digest(EVP_MD_get_size(algorithm), '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), as_unsigned(digest.data()), nullptr, algorithm,
                 nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute a digest");
  }
  return digest;
}

}  // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t previous) {
  std::uint32_t state = ~previous;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, gib);  // ISA-L counts in an int.
    state = crc32_iscsi(as_unsigned(piece.data()), static_cast<int>(piece.size()), state);
    bytes.remove_prefix(piece.size());
  }
  return ~state;
}

std::string md5(std::string_view bytes) { return digest_with(EVP_md5(), bytes); }
std::string sha256(std::string_view bytes) { return digest_with(EVP_sha256(), bytes); }
std::string sha512(std::string_view bytes) { return digest_with(EVP_sha512(), bytes); }

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(as_unsigned(bytes.data()), static_cast<int>(count)) != 1) {
    throw std::runtime_error("OpenSSL has no source of randomness");
  }
  return bytes;
}

}  // namespace gcsink
