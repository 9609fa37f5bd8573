#pragma once

#include <string>

#include "core/algorithms/scan.hpp"
#include "core/errors.hpp"
#include "daq/check.hpp"

namespace fedreco::daq {

/// For a step that does not look into payloads.
struct NoPayloadErrors {
  [[nodiscard]] static constexpr std::uint32_t count(int /*fragment*/) { return 0; }
  [[nodiscard]] static constexpr ErrorRecord record(int /*fragment*/, std::uint32_t /*index*/) { return {}; }
};

/// A payload either gives each record by its index, or all in turn through `for_each(fragment, write)`.
template <class PayloadErrors, class Write>
KOKKOS_INLINE_FUNCTION void for_each_payload_record(const PayloadErrors& payload, int fragment, Write write) {
  if constexpr (requires { payload.record(0, 0U); }) {
    for (std::uint32_t k = 0; k < payload.count(fragment); ++k) write(payload.record(fragment, k));
  } else if (payload.count(fragment) > 0) {
    payload.for_each(fragment, write);
  }
}

template <class PayloadErrors>
struct CountErrors {
  DeviceView<const Faults> faults;
  PayloadErrors payload;

  KOKKOS_FUNCTION std::uint32_t operator()(int i) const { return Kokkos::popcount(faults(i).bits) + payload.count(i); }
};

/// Thread i writes the offset of event i and the records of fragment i, where those exist.
template <class PayloadErrors>
struct FillErrors {
  CheckedBlock block;
  PayloadErrors payload;
  DeviceView<const std::uint32_t> starts;
  Errors errors;

  KOKKOS_FUNCTION void operator()(int i) const {
    if (i < static_cast<int>(errors.offsets.size())) errors.offsets(i) = starts(block.offsets(i));
    if (i >= static_cast<int>(block.fragments.size()) || starts(i) == starts(i + 1)) return;
    std::uint32_t row = starts(i);
    const auto write = [&](const ErrorRecord& record) { errors.set(row++, record); };
    const Frame frame = block.frame(block.fragments(i));
    for_each_header_record(frame, block.faults(i), write);
    for_each_payload_record(payload, i, write);
    for_each_trailer_record(frame, block.faults(i), write);
  }
};

/// Makes a detector's error collection, after the workspace's next wait. The records are ordered by FED. Each FED has
/// first the records of its header, then of its payload, then of its trailer. `payload` has the members of
/// NoPayloadErrors.
template <class PayloadErrors>
void collect_errors(const ExecSpace& exec, std::string name, const CheckedBlock& block, const PayloadErrors& payload,
                    Workspace& workspace) {
  const auto rows = start_scan<std::uint32_t>("fedreco::daq::count_errors", exec, block.fragments.size(),
                                              CountErrors<PayloadErrors>{block.faults, payload}, workspace);
  workspace.defer([=, &workspace, place = workspace.announce(std::move(name))] {
    const auto errors = workspace.produce<Errors>(place, block.events(), *rows.total);
    launch("fedreco::daq::fill_errors", range(exec, std::max(block.fragments.size(), errors.offsets.size())),
           FillErrors<PayloadErrors>{block, payload, rows.starts, errors});
  });
}

}  // namespace fedreco::daq
