#include "hcal/vme/spigots.hpp"

namespace fedreco::hcal {
namespace {

/// The reconstruction reads a copy of each channel, which has the form of a uTCA channel of flavour 6. So it need not
/// know the HTR formats. The copy of a trigger primitive is only a header.
constexpr Counts counts_of(const HtrChannel& channel) {
  return {1, channel.sample_count(), 0, 1 + (channel.is_trigger() ? 0 : channel.used_samples())};
}

/// In 2015 and 2016, many cells were read out through both kinds of crate, and a map may list both. The cell's hit then
/// comes from its uTCA board, unless the event lacks that board.
struct UtcaBoards {
  DeviceView<std::uint8_t> is_read;  ///< By event and board number.
  std::size_t per_event;

  [[nodiscard]] KOKKOS_FUNCTION std::uint8_t& at(std::size_t event, std::size_t board) const {
    return is_read(event * per_event + board);
  }
};

UtcaBoards find_utca_boards(const ExecSpace& exec, const DigiFiller& filler, Workspace& workspace) {
  const Routes routes = filler.routes;
  const daq::DeviceBlock block = filler.block;
  const DeviceView<const Boards> all = filler.all;
  const std::size_t per_event = routes.twin_boards.size() / Address::board_places;
  if (per_event == 0) return {};
  const UtcaBoards found{
      take_zeroed<std::uint8_t>("fedreco::hcal::clear_utca_boards", exec, block.events() * per_event, workspace),
      per_event};
  launch(
      "fedreco::hcal::find_utca_boards", range(exec, block.events()), KOKKOS_LAMBDA(int event) {
        for (std::uint32_t i = block.offsets(event); i < block.offsets(event + 1); ++i) {
          for (int index = 0; index < all(i).count; ++index) {
            const Board& board = all(i).list[index];
            if (board.content == Board::Content::channels)
              found.at(event, routes.boards(Address::board_index(board.amc.crate(), board.amc.slot()))) = 1;
          }
        }
      });
  return found;
}

/// Where a digi's channel is in the input, and where its rows start.
struct alignas(16) FoundChannel {
  const std::uint16_t* block;  ///< Null for a digi of a uTCA crate.
  std::uint32_t spigot;        ///< Counted through the whole block of events.
  std::uint32_t first_sample;
  std::uint32_t first_word;  ///< Of its copy.
  std::uint16_t block_size;
  std::uint16_t at;
  std::uint16_t words;
  HtrChannel::Form form;
};

/// Calls `visit(digi, found)` for each channel of a spigot.
template <class Visit>
struct FindChannels {
  VmeSource source;
  DeviceView<const Boards> all;
  DeviceView<const Counts> starts;
  Visit visit;

  KOKKOS_FUNCTION void operator()(int i) const {
    const int fragment = i / dcc_spigots;
    if (!all(fragment).is_vme || source.spigots(i).rows.digis == 0) return;
    const HtrBlock htr = source.dcc(fragment).htr(i % dcc_spigots).block;
    Counts row = starts(fragment);
    row += source.counts_before(fragment, i % dcc_spigots);
    htr.for_each_channel([&](const HtrChannel& channel) {
      visit(row.digis,
            FoundChannel{htr.words, static_cast<std::uint32_t>(i), row.samples, row.vme_words,
                         static_cast<std::uint16_t>(htr.size), static_cast<std::uint16_t>(channel.start - htr.words),
                         static_cast<std::uint16_t>(channel.words), channel.form});
      row += counts_of(channel);
    });
  }
};

struct ListChannel {
  DeviceView<FoundChannel> found;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::uint32_t digi, const FoundChannel& place) const {
    store_wide(found(digi), place);
  }
};

struct FillChannel {
  VmeSource source;
  DeviceView<const Counts> starts;
  DigiOutputs out;
  UtcaBoards utca;
  DeviceView<std::uint16_t> copies;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::uint32_t digi, const FoundChannel& place) const {
    const auto fragment = static_cast<int>(place.spigot / dcc_spigots);
    const auto spigot = static_cast<int>(place.spigot % dcc_spigots);
    const HtrBlock htr{place.block, place.block_size};
    const HtrChannel channel{place.block + place.at, place.words, place.form};
    const daq::Fragment& own = source.block.fragments(fragment);
    const bool is_mapped = !channel.is_trigger() || htr.has_towers();
    const Route route =
        is_mapped ? route_at(source.first_route(fragment, spigot) + channel.address().place(), own.event) : Route{};
    const Channel copy = copy_of(channel, htr, route, own.event, place.first_word);
    store_wide(out.channels(digi), copy);
    if (out.has_digis()) write_digi(channel, copy, htr, own, spigot, {digi, place.first_sample});
    for (std::uint32_t k = 0; out.has_samples() && k < channel.sample_count(); ++k)
      out.set_sample(place.first_sample + k, channel.sample(k));
  }

  [[nodiscard]] KOKKOS_FUNCTION Route route_at(std::size_t index, std::uint32_t event) const {
    Route route = source.routes.channels(index);
    const std::size_t twin = utca.per_event == 0 ? 0 : source.routes.twin_boards(index);
    if (twin != 0 && utca.at(event, twin) != 0) route.kind = Route::Kind::digis_only;
    return route;
  }

  [[nodiscard]] KOKKOS_FUNCTION Channel copy_of(const HtrChannel& channel, const HtrBlock& htr, Route route,
                                                std::uint32_t event, std::size_t first) const {
    const std::span<std::uint16_t> words = span_of(copies, first, counts_of(channel).vme_words);
    const auto flavour = static_cast<std::uint32_t>(channel.is_trigger() ? Flavour::trigger : Flavour::long_qie8);
    const auto header = static_cast<std::uint16_t>(0x8000U | flavour << 12U | channel.error_bits() << 10U |
                                                   (htr.marks(channel.address()) ? 1U << 7U : 0));
    const auto length = static_cast<std::uint32_t>(words.size() - 1);
    words[0] = header;
    for (std::uint32_t k = 0; k < length; ++k) words[1 + k] = static_cast<std::uint16_t>(channel.long_word(k));
    return {words.data(), length, channel.soi(htr.presamples()), route, event, header};
  }

  KOKKOS_FUNCTION void write_digi(const HtrChannel& channel, const Channel& copy, const HtrBlock& htr,
                                  const daq::Fragment& fragment, int spigot, Counts row) const {
    const Digis& digis = out.digis;
    const std::uint32_t event_first_sample = starts(source.block.offsets(fragment.event)).samples;
    digis.fed(row.digis) = static_cast<std::uint16_t>(fragment.fed);
    digis.crate(row.digis) = static_cast<std::uint8_t>(htr.crate());
    digis.slot(row.digis) = static_cast<std::uint8_t>(htr.slot());
    digis.spigot(row.digis) = static_cast<std::int8_t>(spigot);
    digis.fiber(row.digis) = static_cast<std::uint8_t>(channel.address().fibre);
    digis.channel(row.digis) = static_cast<std::uint8_t>(channel.address().channel);
    digis.flavour(row.digis) = static_cast<std::uint8_t>(channel.flavour());
    digis.detid(row.digis) = copy.route.detid;
    digis.error_bits(row.digis) = static_cast<std::uint8_t>(copy.words().error_bits());
    digis.marked(row.digis) = htr.marks(channel.address()) ? 1 : 0;
    digis.soi(row.digis) = copy.soi;
    digis.n_samples(row.digis) = channel.sample_count();
    digis.first_sample(row.digis) = static_cast<std::int32_t>(row.samples - event_first_sample);
    digis.header(row.digis) = *channel.start;
  }
};

}  // namespace

VmeSource count_spigots(const ExecSpace& exec, const daq::DeviceBlock& block, DeviceView<const Boards> all,
                        const Routes& routes, Workspace& workspace) {
  const VmeSource source{block, routes, workspace.take<SpigotCounts>(all.size() * dcc_spigots)};
  launch(
      "fedreco::hcal::count_spigots", range(exec, source.spigots.size()), KOKKOS_LAMBDA(int i) {
        if (!all(i / dcc_spigots).is_vme) return;
        SpigotCounts counts{};
        source.read(
            i / dcc_spigots, i % dcc_spigots, [&](const HtrChannel& channel) { counts.rows += counts_of(channel); },
            [&](const ErrorRecord& /*record*/) { ++counts.records; });
        source.spigots(i) = counts;
      });
  return source;
}

void fill_vme_digis(const ExecSpace& exec, const VmeSource& source, const DigiFiller& filler, std::size_t vme_words,
                    Workspace& workspace) {
  const FillChannel write{source, filler.starts, filler.out, find_utca_boards(exec, filler, workspace),
                          workspace.take<std::uint16_t>(vme_words)};
  const auto spigots = range(exec, source.spigots.size());
  if (workspace.schedule() == Schedule::lanes) {
    launch("fedreco::hcal::fill_vme_channels::lanes", spigots,
           FindChannels<FillChannel>{source, filler.all, filler.starts, write});
    return;
  }
  const auto found =
      take_zeroed<FoundChannel>("fedreco::hcal::clear_vme_channels", exec, filler.out.channels.size(), workspace);
  launch("fedreco::hcal::list_vme_channels", spigots,
         FindChannels<ListChannel>{source, filler.all, filler.starts, {found}});
  launch(
      "fedreco::hcal::fill_vme_channels::threads", range(exec, found.size()), KOKKOS_LAMBDA(int digi) {
        const FoundChannel place = load_wide(found(digi));
        if (place.block != nullptr) write(digi, place);
      });
}

}  // namespace fedreco::hcal
