#pragma once

#include "daq/raw_event.hpp"

namespace fedreco::daq {

constexpr bool may_be_tcds_fed(std::uint32_t fed) { return fed >= 1024 && fed <= 1099; }

/// If the event has a TCDS record, takes the ids, bunch crossing and orbit from it, and also the time if that is
/// unknown. An event from an EDM file keeps its run and lumi section. A record that is damaged, too short, of an
/// unknown version or not the only one changes nothing, and gets an error record.
void apply_tcds_record(RawEvent& event, bool is_from_edm);

}  // namespace fedreco::daq
