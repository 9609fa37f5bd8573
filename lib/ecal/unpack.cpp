// The ECAL's unpacker. First, one thread per fragment finds the towers. Then one warp per fragment decodes them, with
// one tower per lane. In a collision, a fragment has about 25 towers.

#include "core/atomics.hpp"
#include "core/warp.hpp"
#include "daq/collect_errors.hpp"
#include "ecal/crystal_blocks.hpp"
#include "ecal/reconstruct.hpp"

namespace fedreco::ecal {
namespace {

struct Counts {
  std::uint32_t digis = 0;
  std::uint32_t hits = 0;

  constexpr Counts& operator+=(const Counts& other) {
    digis += other.digis;
    hits += other.hits;
    return *this;
  }
};

/// What the counting pass has found in one fragment.
struct Survey {
  std::array<Tower, dcc_towers> towers;
  std::array<Counts, dcc_towers + 1> starts;  ///< Each tower's first row within the fragment, then the total.
  int tower_count;
  std::uint32_t errors;
};

/// Decodes the fragments of a block. The counting pass and the filling pass share it.
struct Decoder {
  daq::CheckedBlock block;
  DeviceView<const Route> routes;
  DeviceView<Survey> surveys;

  [[nodiscard]] KOKKOS_FUNCTION int fed(int fragment) const { return static_cast<int>(block.fragments(fragment).fed); }

  template <class OnTower, class OnError>
  KOKKOS_FUNCTION void walk(int fragment, OnTower on_tower, OnError on_error) const {
    const auto words = block.words(block.fragments(fragment));
    const daq::Faults faults = block.faults(fragment);
    if (words.empty() || faults.forbid_decoding() || faults.has(ErrorType::header_fed_id)) return;
    for_each_tower(words, fed(fragment), on_tower, on_error);
  }

  template <class OnDigi, class OnError>
  KOKKOS_FUNCTION void read(int fragment, Tower tower, OnDigi on_digi, OnError on_error) const {
    const ElectronicsId first{fed(fragment) - first_fed + 1, tower.channel, 1, 1};
    for_each_crystal(block.words(block.fragments(fragment)), tower, span_of(routes, first.index(), tower_crystals),
                     on_digi, on_error);
  }

  // daq::collect_errors calls the next two. Errors are rare, so they are not stored: the fragment is decoded again.
  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t count(int fragment) const { return surveys(fragment).errors; }

  template <class Write>
  KOKKOS_FUNCTION void for_each(int fragment, Write write) const {
    const auto record = [&](ErrorType type, std::uint32_t detid, std::uint64_t word) {
      write(ErrorRecord{static_cast<std::uint16_t>(fed(fragment)), type, detid, static_cast<std::uint32_t>(word)});
    };
    walk(
        fragment,
        [&](Tower tower) {
          read(
              fragment, tower, [](Route, CrystalBlock) {}, record);
        },
        [&](ErrorType type, std::uint64_t word) { record(type, no_detid, word); });
  }
};

void survey_fragments(const ExecSpace& exec, const Decoder& decoder, const Workspace& workspace) {
  launch(
      "fedreco::ecal::find_towers", range(exec, decoder.surveys.size()), KOKKOS_LAMBDA(int fragment) {
        Survey& survey = decoder.surveys(fragment);
        int towers = 0;
        std::uint32_t errors = 0;
        decoder.walk(
            fragment, [&](Tower tower) { survey.towers[towers++] = tower; },
            [&](ErrorType, std::uint64_t) { ++errors; });
        survey.tower_count = towers;
        survey.errors = errors;
        survey.starts[0] = {};
      });
  launch_warps(
      "fedreco::ecal::survey", exec, decoder.surveys.size(), workspace, KOKKOS_LAMBDA(const Warp& warp) {
        Survey& survey = decoder.surveys(warp.index());
        Counts before;
        for (int first = 0; first < survey.tower_count; first += Warp::width) {
          const int tower = first + Warp::lane();
          Counts own;
          if (tower < survey.tower_count) {
            decoder.read(
                warp.index(), survey.towers[tower],
                [&](Route route, CrystalBlock) {
                  own += {1, route.has(Route::excluded) ? 0U : 1U};
                },
                [&](ErrorType, std::uint32_t, std::uint64_t) { atomic::increment(survey.errors); });
          }
          before += {Warp::running_sum(own.digis), Warp::running_sum(own.hits)};
          if (tower < survey.tower_count) survey.starts[tower + 1] = before;
          before = {Warp::from_lane(Warp::width - 1, before.digis), Warp::from_lane(Warp::width - 1, before.hits)};
        }
      });
}

struct Outputs {
  Digis kept;  ///< Has no rows unless the job keeps ecal/digis.
  DeviceView<Digi> digis;
  DeviceView<std::uint32_t> events;
  DeviceView<std::uint32_t> hit_detids;

  KOKKOS_FUNCTION void write(Counts& row, std::uint32_t event, Route route, const Samples& samples) const {
    if (!kept.detid.empty()) {
      kept.detid(row.digis) = route.detid;
      const auto adc = row_of(kept.adc, row.digis);
      const auto gain_id = row_of(kept.gain_id, row.digis);
      for (int i = 0; i < sample_count; ++i) {
        adc[i] = static_cast<std::uint16_t>(samples.adc(i));
        gain_id[i] = static_cast<std::uint8_t>(samples.gain_id(i));
      }
      ++row.digis;
    }
    if (route.has(Route::excluded)) return;
    store_wide<8>(digis(row.hits), {route.crystal(), samples});
    events(row.hits) = event;
    hit_detids(row.hits++) = route.detid;
  }
};

void fill_digis(const ExecSpace& exec, const Decoder& decoder, DeviceView<const Counts> starts, const Outputs& outputs,
                const Workspace& workspace) {
  launch_warps(
      "fedreco::ecal::fill_digis", exec, decoder.surveys.size(), workspace, KOKKOS_LAMBDA(const Warp& warp) {
        const int fragment = warp.index();
        const Survey& survey = decoder.surveys(fragment);
        const std::uint32_t event = decoder.block.fragments(fragment).event;
        for (int tower = Warp::lane(); tower < survey.tower_count; tower += Warp::width) {
          Counts row = starts(fragment);
          row += survey.starts[tower];
          decoder.read(
              fragment, survey.towers[tower],
              [&](Route route, CrystalBlock block) { outputs.write(row, event, route, block.samples()); },
              [](ErrorType, std::uint32_t, std::uint64_t) {});
        }
      });
}

}  // namespace

Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, const Calibration& calibration, bool keep_digis,
                Workspace& workspace) {
  const std::size_t fragments = block.fragments.size();
  const Decoder decoder{block, calibration.routes, workspace.take<Survey>(fragments)};
  survey_fragments(exec, decoder, workspace);
  const auto surveys = decoder.surveys;
  const auto rows = scan_counts<Counts>(
      "fedreco::ecal::count_digis", exec, fragments,
      KOKKOS_LAMBDA(int i) { return surveys(i).starts[surveys(i).tower_count]; }, workspace);
  const auto starts = rows.starts;

  const auto kept = workspace.produce_if<Digis>(keep_digis, block.events(), rows.total.digis);
  DeviceView<float> errors;
  const Hits hits = [&]() -> Hits {
    if (!calibration.fit.amplitude_error) return workspace.produce<Hits>(Hits::name, block.events(), rows.total.hits);
    const auto all = workspace.produce<HitsWithErrors>(Hits::name, block.events(), rows.total.hits);
    errors = all.amplitude_error;
    return all.hits;
  }();
  const Outputs outputs{kept, workspace.take<Digi>(rows.total.hits), workspace.take<std::uint32_t>(rows.total.hits),
                        hits.detid};
  launch(
      "fedreco::ecal::offsets", range(exec, block.events() + 1), KOKKOS_LAMBDA(int event) {
        kept.offsets(event) = starts(block.offsets(event)).digis;
        hits.offsets(event) = starts(block.offsets(event)).hits;
      });
  fill_digis(exec, decoder, starts, outputs, workspace);
  daq::collect_errors(exec, errors_name, block, decoder, workspace);
  return {outputs.digis, outputs.events, hits, errors};
}

}  // namespace fedreco::ecal
