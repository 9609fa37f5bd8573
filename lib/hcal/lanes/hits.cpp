#include "core/host_chunks.hpp"
#include "fit/lane_pool.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {
namespace {

using lanes::Floats;
using State = Mahi<Floats>;

struct PendingFit {
  MahiInput<float> input;
  Hit hit;
  std::uint32_t row;
};

/// The most hits that one thread takes at once. A larger chunk wastes less at its end, where the slowest fits run
/// alone.
constexpr std::size_t lane_chunk = 2048;
/// The number of channels whose charges are computed together.
constexpr std::size_t group = 16;

void prefetch(const Channel& channel, const Calibration& calibration) {
  const bool is_central = channel.route.kind == Route::Kind::central;
  __builtin_prefetch(channel.start);
  const Cell& cell = is_central           ? central_cell(channel, calibration)
                     : is_summed(channel) ? summed_cell(channel, calibration)
                                          : calibration.anodes(channel.route.cell);
  lanes::prefetch(std::span(&cell, 1));
}

/// Computes the charges of the group of rows that starts at `begin`. Each step for a channel depends on the step
/// before, so the CPU overlaps more work if it does one step for all channels, and then the next.
void find_charges(const HitSource& source, std::size_t begin, std::size_t end, const Calibration& calibration,
                  std::array<Charges, group>& charges) {
  std::array<const Cell*, group> cells{};
  for (std::size_t i = 0; i < std::min(group, end - begin); ++i) {
    prefetch(source.channel(std::min(begin + group + i, end - 1)), calibration);
    const Channel& channel = source.channel(begin + i);
    if (!has_charges(channel)) continue;
    cells[i] = &central_cell(channel, calibration);
    charges[i].read(channel.words(), channel.soi, *cells[i], calibration.bins_of(*cells[i]));
  }
  for (std::size_t i = 0; i < group; ++i) {
    if (cells[i] != nullptr) charges[i].correct(*cells[i]);
  }
}

__attribute__((noinline)) void load(std::span<const PendingFit> pending, int first, const Calibration& calibration,
                                    State& state) {
  lanes::RowsOf<Floats> rows;
  for (int lane = 0; lane < lanes::width; ++lane)
    rows[lane] = pending[std::min<std::size_t>(first + lane, pending.size() - 1)].input.values.data();
  lanes::gather_rows(rows, state.input.values);
  state.start(calibration);
}

__attribute__((noinline)) lanes::Ints pass(State& state, const Calibration& calibration, bool is_first) {
  return state.pass(calibration, is_first);
}

MahiResult<float> result_in(const State& state, int lane) {
  MahiResult<float> result{{}, state.result.chi2[lane], state.result.flags[lane]};
  for (int pulse = 0; pulse < mahi_samples; ++pulse) result.amplitudes[pulse] = state.result.amplitudes[pulse][lane];
  return result;
}

void build_chunk(const HitSource& source, std::size_t first, std::size_t count, const Calibration& calibration) {
  std::array<PendingFit, lane_chunk> buffer;
  std::array<Charges, group> charges;
  std::size_t fits = 0;
  const std::size_t end = first + count;
  for (std::size_t begin = first; begin < end; begin += group) {
    find_charges(source, begin, end, calibration, charges);
    for (std::size_t row = begin; row < std::min(begin + group, end); ++row) {
      PendingFit& own = buffer[fits];
      own.row = static_cast<std::uint32_t>(row);
      const auto own_charges = [&]() -> const Charges& { return charges[row - begin]; };
      if (source.start(row, source.channel(row), own_charges, calibration, own.hit, own.input)) {
        ++fits;
      } else {
        source.store(row, own.hit);
      }
    }
  }
  const std::span<PendingFit> pending(buffer.data(), fits);
  fit::fit_in_lanes<State>(
      static_cast<int>(fits), [&](State& state, int start) { load(pending, start, calibration, state); },
      [&](State& state, bool is_first) { return pass(state, calibration, is_first); },
      [&](const State& state, int lane, int index) {
        PendingFit& own = pending[index];
        const MahiResult<float> result = result_in(state, lane);
        if (finish_central_hit(own.input, result, calibration, own.hit))
          own.hit.time = correlation_time<Floats>(own.input, in_time_amplitude(own.input, result), calibration);
        source.store(own.row, own.hit);
      });
}

}  // namespace

void build_hits_in_lanes(const ExecSpace& exec, const HitSource& source, const Calibration& calibration) {
  for_each_host_chunk("fedreco::hcal::build_hits::lanes", exec, source.channel_of_hit.size(), lane_chunk,
                      [&](std::size_t first, std::size_t count) { build_chunk(source, first, count, calibration); });
}

}  // namespace fedreco::hcal
