#pragma once

#include "core/collection.hpp"
#include "core/error_record.hpp"

namespace fedreco {

struct Errors : Collection {
  DeviceView<std::uint16_t> fed = column<std::uint16_t>("fed");
  DeviceView<std::uint16_t> type = column<std::uint16_t>("type");
  DeviceView<std::uint32_t> detid = column<std::uint32_t>("detid");
  DeviceView<std::uint32_t> word = column<std::uint32_t>("word");

  KOKKOS_FUNCTION void set(std::size_t row, const ErrorRecord& record) const {
    fed(row) = record.fed;
    type(row) = static_cast<std::uint16_t>(record.type);
    detid(row) = record.detid;
    word(row) = record.word;
  }
};

}  // namespace fedreco
