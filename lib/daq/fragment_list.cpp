#include "daq/fragment_list.hpp"

#include <algorithm>

namespace fedreco::daq {

FragmentList::FragmentList(std::span<const RawEvent> raw_events, const std::function<bool(const RawFragment&)>& takes)
    : events(raw_events) {
  std::size_t bytes = 0;
  for (std::uint32_t event = 0; event < events.size(); ++event) {
    const std::vector<RawFragment>& all = events[event].fragments;
    std::vector<std::uint16_t> own;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (takes(all[i])) own.push_back(static_cast<std::uint16_t>(i));
    }
    std::ranges::stable_sort(own, {}, [&](std::uint16_t i) { return all[i].fed; });
    for (const std::uint16_t i : own) {
      const auto size = static_cast<std::uint32_t>(all[i].bytes.size());
      fragments.push_back({static_cast<std::uint32_t>(bytes / word_bytes), size, event, all[i].fed});
      positions.push_back(i);
      bytes += round_up(size, word_bytes);
    }
    offsets.push_back(static_cast<std::uint32_t>(fragments.size()));
    byte_offsets.push_back(static_cast<std::int64_t>(bytes));
  }
}

void FragmentList::copy_bytes(std::span<std::byte> into) const {
  for (std::size_t i = 0; i < fragments.size(); ++i) {
    const Fragment& fragment = fragments[i];
    const auto padded =
        into.subspan(std::size_t{fragment.first_word} * word_bytes, round_up(fragment.size, word_bytes));
    std::ranges::copy(events[fragment.event].fragments[positions[i]].bytes, padded.begin());
    std::ranges::fill(padded.subspan(fragment.size), std::byte{0});
  }
}

FedBlock FragmentList::to_block(Arena& pinned) const {
  const std::span<std::byte> bytes = pinned.take<std::byte>(byte_offsets.back());
  copy_bytes(bytes);
  return {bytes, pinned.copy_of(fragments), pinned.copy_of(offsets)};
}

}  // namespace fedreco::daq
