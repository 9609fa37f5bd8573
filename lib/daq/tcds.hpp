#pragma once

#include "daq/raw_event.hpp"

namespace fedreco::daq {

/// Takes the event's ids, crossing and orbit from its TCDS record, if it has one, and its time if that is unknown. An
/// EDM file's run and lumi section stay. A record that is damaged, short, of an unknown version or not the only one
/// changes nothing and gets an error record.
void apply_tcds_record(RawEvent& event, bool is_from_edm);

}  // namespace fedreco::daq
