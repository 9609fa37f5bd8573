#pragma once

#include "daq/raw_event.hpp"

namespace fedreco::daq {

/// Takes the event's number, crossing and orbit from its TCDS record, if it has one, and also its run, lumi section and
/// time where those are 0. A record that is damaged, short, of an unknown version or not the only one changes nothing
/// and gets an error record.
void apply_tcds_record(RawEvent& event);

}  // namespace fedreco::daq
