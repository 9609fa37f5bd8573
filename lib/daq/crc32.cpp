#include "daq/crc32.hpp"

#include <zlib.h>

namespace fedreco::daq::crc32 {

std::uint32_t whole(std::uint32_t earlier, const std::uint64_t* words, std::size_t first, std::size_t units) {
  return static_cast<std::uint32_t>(crc32_z(earlier, reinterpret_cast<const Bytef*>(words) + 4 * first, 4 * units));
}

}  // namespace fedreco::daq::crc32
