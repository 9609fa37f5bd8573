#include "pixel/reconstruct.hpp"

#include "daq/collect_errors.hpp"
#include "pixel/cluster.hpp"

namespace fedreco::pixel {

/// The payload errors of the block that with_closing_fragments makes. `place` is an index into its fragments.
struct PayloadErrors {
  RawSource source;
  DeviceView<const daq::Fragment> extended;
  DeviceView<const std::uint8_t> given_up;

  [[nodiscard]] KOKKOS_FUNCTION bool is_closing(int place) const {
    return place - extended(place).event == source.block.offsets(extended(place).event + 1);
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t count(int place) const {
    const std::uint32_t event = extended(place).event;
    if (is_closing(place)) return !given_up.empty() && given_up(event) != 0 ? 1 : 0;
    return source.error_counts(place - event);
  }

  [[nodiscard]] KOKKOS_FUNCTION ErrorRecord record(int place, std::uint32_t index) const {
    const std::uint32_t event = extended(place).event;
    if (is_closing(place)) return {no_fed, ErrorType::work_limit, no_detid, given_up(event)};
    const int fragment = place - static_cast<int>(event);
    return source.error_record(fragment, source.error_words(source.payload(fragment).first_slot + index));
  }
};

namespace {

/// Returns the block with an empty fragment added after each event. The error records that belong to no FED are counted
/// under that fragment.
daq::CheckedBlock with_closing_fragments(const ExecSpace& exec, const daq::CheckedBlock& block, Workspace& workspace) {
  const std::size_t count = block.fragments.size();
  const auto fragments = workspace.take<daq::Fragment>(count + block.events());
  const auto faults = workspace.take<daq::Faults>(fragments.size());
  const auto offsets = workspace.take<std::uint32_t>(block.offsets.size());
  launch(
      "fedreco::pixel::close_events", range(exec, count + offsets.size()), KOKKOS_LAMBDA(std::uint32_t i) {
        if (i < count) {
          fragments(i + block.fragments(i).event) = block.fragments(i);
          faults(i + block.fragments(i).event) = block.faults(i);
          return;
        }
        const auto event = static_cast<std::uint32_t>(i - count);
        offsets(event) = block.offsets(event) + event;
        if (event == 0) return;
        fragments(offsets(event) - 1) = {0, 0, event - 1, no_fed};
        faults(offsets(event) - 1) = {};
      });
  daq::CheckedBlock extended = block;
  extended.fragments = fragments;
  extended.faults = faults;
  extended.offsets = offsets;
  return extended;
}

}  // namespace

Unpacked unpack_and_cluster(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                            Extras extras, Workspace& workspace) {
  RawSource source{block, conditions, workspace.take<std::uint32_t>(block.fragments.size()), {}};
  source.error_words = workspace.take<std::int32_t>(source.slots());
  return {find_clusters(exec, source, conditions.clustering, extras, workspace), source};
}

void collect_errors(const ExecSpace& exec, const Unpacked& unpacked, DeviceView<const std::uint8_t> given_up,
                    Workspace& workspace) {
  const daq::CheckedBlock block = with_closing_fragments(exec, unpacked.source.block, workspace);
  daq::collect_errors(exec, errors_name, block, PayloadErrors{unpacked.source, block.fragments, given_up}, workspace);
}

}  // namespace fedreco::pixel
