#include "io/checksums.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>

#ifdef __SSE4_2__
#include <nmmintrin.h>
#endif

namespace fedreco::io {

std::uint32_t crc32c(Bytes bytes, std::uint32_t so_far) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = value >> 1U ^ (value & 1U) * 0x82F63B78U;
      remainders[byte] = value;
    }
    return remainders;
  }();
  std::uint32_t crc = ~so_far;
#ifdef __SSE4_2__
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    crc = static_cast<std::uint32_t>(_mm_crc32_u64(crc, load<std::uint64_t>(bytes, 0)));
  }
#endif
  for (const std::byte byte : bytes) crc = crc >> 8U ^ table[(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xFFU];
  return ~crc;
}

std::uint32_t adler32(Bytes bytes) {
  return static_cast<std::uint32_t>(adler32_z(1, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string ContentId::text() const {
  std::string summary;
  for (const auto& [column, crc] : crcs_) summary += fmt::format("{}={:08x};", column, crc);
  return fmt::format("{:08x}{:08x}", crc32c(bytes_of(summary)), adler32(bytes_of(summary)));
}

}  // namespace fedreco::io
