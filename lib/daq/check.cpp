#include "daq/check.hpp"

#include "core/warp.hpp"
#include "daq/crc16.hpp"

namespace fedreco::daq {
namespace {

constexpr std::uint32_t no_counter = 0xFFFFFFFF;

KOKKOS_INLINE_FUNCTION bool repeats_a_fed(const DeviceBlock& block, int index) {
  const Fragment& fragment = block.fragments(index);
  for (int before = index - 1; before >= 0; --before) {
    const Fragment& other = block.fragments(before);
    if (other.event != fragment.event || other.fed != fragment.fed) break;
    if (other.size != 0) return true;
  }
  return false;
}

void check_frames(const ExecSpace& exec, const DeviceBlock& block, DeviceView<Faults> faults,
                  DeviceView<std::uint32_t> counters) {
  launch(
      "fedreco::daq::check_frames", range(exec, faults.size()), KOKKOS_LAMBDA(int i) {
        const Frame frame = block.frame(block.fragments(i));
        Faults found;
        if (frame.fed != no_fed) {
          found = framing_faults(frame);
          found.add_if(frame.size != 0 && repeats_a_fed(block, i), ErrorType::repeated_fed);
          found.add_if(frame.trailer.upstream_crc_error(), ErrorType::upstream_crc);
          found.add_if(frame.trailer.link_damage(), ErrorType::link_damage);
        }
        faults(i) = found;
        const bool votes = is_whole(frame.size) && !found.has(ErrorType::repeated_fed);
        counters(i) = votes ? frame.header.trigger_counter() : no_counter;
      });
}

void check_trigger_counters(const ExecSpace& exec, const DeviceBlock& block, DeviceView<const std::uint32_t> counters,
                            DeviceView<Faults> faults) {
  launch(
      "fedreco::daq::check_trigger_counters", range(exec, faults.size()), KOKKOS_LAMBDA(int i) {
        const std::uint32_t own = counters(i);
        if (own == no_counter) return;
        const std::uint32_t event = block.fragments(i).event;
        const std::size_t end = block.offsets(event + 1);
        int lead = 0;
        for (std::size_t other = block.offsets(event); other < end; ++other) {
          lead += 2 * static_cast<int>(counters(other) == own) - static_cast<int>(counters(other) != no_counter);
        }
        faults(i).add_if(lead <= 0, ErrorType::trigger_counter_mismatch);
      });
}

KOKKOS_INLINE_FUNCTION std::span<const std::uint64_t> words_under_crc(const DeviceBlock& block, int index) {
  const Fragment& fragment = block.fragments(index);
  return fragment.fed == no_fed ? std::span<const std::uint64_t>() : block.words(fragment);
}

void check_crcs_in_lanes(const ExecSpace& exec, const DeviceBlock& block, DeviceView<Faults> faults) {
  launch(
      "fedreco::daq::check_crcs::lanes", range(exec, faults.size()), KOKKOS_LAMBDA(int i) {
        const auto words = words_under_crc(block, i);
        if (words.empty()) return;
        faults(i).add_if(crc16::of_fragment(words) != FedTrailer{words.back()}.crc(), ErrorType::crc_mismatch);
      });
}

/// One warp checks each fragment, which has a few hundred words. Neighbouring lanes read neighbouring words.
void check_crcs_in_warps(const ExecSpace& exec, const DeviceBlock& block, DeviceView<Faults> faults,
                         const Workspace& workspace) {
  launch_warps(
      "fedreco::daq::check_crcs::warps", exec, faults.size(), workspace, KOKKOS_LAMBDA(const Warp& warp) {
        const auto words = words_under_crc(block, warp.index());
        if (words.empty()) return;
        const crc16::Remainders sum =
            Warp::reduce(crc16::strided_share<Warp::width>(words, Warp::lane()), std::bit_xor());
        if (Warp::lane() == 0)
          faults(warp.index()).add_if(crc16::finish(sum) != FedTrailer{words.back()}.crc(), ErrorType::crc_mismatch);
      });
}

}  // namespace

CheckedBlock upload_and_check(const ExecSpace& exec, const FedBlock& pinned, Checks checks, Workspace& workspace) {
  std::uint32_t largest = 0;
  for (const Fragment& fragment : pinned.fragments) largest = std::max(largest, fragment.size);
  const DeviceBlock block{workspace.to_device(exec, values_in<std::uint64_t>(pinned.bytes)),
                          workspace.to_device(exec, pinned.fragments), workspace.to_device(exec, pinned.offsets),
                          largest};
  const auto faults = workspace.take<Faults>(block.fragments.size());
  const auto counters = workspace.take<std::uint32_t>(block.fragments.size());
  if (faults.empty()) return {block, faults};
  check_frames(exec, block, faults, counters);
  if (checks.trigger_counters) check_trigger_counters(exec, block, counters, faults);
  if (checks.crc && workspace.schedule() == Schedule::lanes) check_crcs_in_lanes(exec, block, faults);
  if (checks.crc && workspace.schedule() == Schedule::teams) check_crcs_in_warps(exec, block, faults, workspace);
  return {block, faults};
}

}  // namespace fedreco::daq
