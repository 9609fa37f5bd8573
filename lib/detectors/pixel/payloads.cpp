#include "detectors/pixel/payloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "detectors/pixel/link_map.hpp"
#include "detectors/tables.hpp"
#include "io/file/input_file.hpp"
#include "io/foreign/conddb/run_info.hpp"
#include "pixel/modules.hpp"
#include "tracking/conditions.hpp"

namespace fedreco::pixel {
namespace {

using namespace io::conddb;

Table make_cabling(const Payloads& payloads) {
  const Table& payload = payloads.main();
  const auto column = [&](const char* name) { return payload.get<std::uint32_t>(name); };
  const std::array numbers{column("map.first.fed"), column("map.first.link"), column("map.first.roc"),
                           column("map.second.roc_in_module")};
  const auto detids = column("map.second.detid");
  const Layout& layout = layout_with(detids);
  Cabling cabling{{}, io::cabling_date(split(io::as_text(bytes_of(payload.get<std::uint8_t>("version"))), " "))};
  for (std::size_t row = 0; row < detids.size(); ++row) {
    const std::optional<int> module = module_with(layout, detids[row]);
    if (!module) continue;
    // A number that is too large must stay so, for `validate` to refuse it.
    const auto byte = [&](int i) { return static_cast<std::uint8_t>(std::min(numbers.at(i)[row], 0xFFU)); };
    cabling.rocs.push_back({static_cast<std::uint16_t>(std::min(numbers[0][row], 0xFFFFU)), byte(1), byte(2),
                            detids[row], byte(3), static_cast<std::uint16_t>(*module)});
  }
  cabling.validate();
  return cabling.to_table();
}

Table make_bad_rocs(const Payloads& payloads) {
  BadRocs bad{payloads.main().copy<std::uint32_t>("modules.detid"),
              payloads.main().copy<std::uint16_t>("modules.bad_rocs")};
  const auto types = payloads.main().get<std::int32_t>("modules.error_type");
  for (std::size_t row = 0; row < types.size(); ++row) {
    if (types[row] == 0) bad.rocs[row] = 0xFFFF;  // The whole module is bad.
  }
  return bad.to_table();
}

Type gains_layout(bool has_steps) {
  return class_of(
      {{"codes", vector_of(i8)},
       {"index", vector_of(class_of({{"detid begin end", u32}, {"ncols", i32}}))},
       {has_steps ? "min_ped max_ped min_gain max_gain ped_step gain_step" : "min_ped max_ped min_gain max_gain", f32},
       {"rows_averaged n_bins dead_flag noisy_flag", u32}});
}

/// For each half column, the trigger's payload has a gain and a pedestal. The offline one has 80 pedestals and a gain.
class GainReader {
 public:
  GainReader(const Table& payload, bool is_by_pixel)
      : payload_(payload),
        is_by_pixel_(is_by_pixel),
        dead_(payload.scalar<std::uint32_t>("dead_flag")),
        noisy_(payload.scalar<std::uint32_t>("noisy_flag")) {
    if (const auto rows = payload.scalar<std::uint32_t>("rows_averaged"); rows != roc_rows)
      throw InputError(fmt::format("it has a gain for every {} rows, not {}", rows, roc_rows));
  }

  Gains read() && {
    const auto detids = payload_.get<std::uint32_t>("index.detid");
    const Layout& layout = layout_with(detids);
    gains_.gain_codes.assign(gain_cells(layout), 0);
    gains_.pedestal_codes.assign(gain_cells(layout), dead_code);
    std::vector<bool> is_given(layout.modules());
    for (std::size_t row = 0; row < detids.size(); ++row) {
      const std::optional<int> module = module_with(layout, detids[row]);
      if (!module) continue;
      if (is_given[*module]) throw InputError(fmt::format("it has module {} twice", detids[row]));
      is_given[*module] = true;
      read_module(row, *module, size_of(layout, *module));
    }
    // A missing module gets the payload's medians, because the built-in gains have another scale.
    const auto [gain, pedestal] = gains_.median_codes();
    for (std::size_t module = 0; module < is_given.size(); ++module) {
      if (is_given[module]) continue;
      gains_.builtin_modules.push_back(static_cast<std::uint16_t>(module));
      std::fill_n(&gains_.gain_codes[module * module_gain_cells], module_gain_cells, gain);
      std::fill_n(&gains_.pedestal_codes[module * module_gain_cells], module_gain_cells, pedestal);
    }
    set_scale();
    gains_.validate();
    return std::move(gains_);
  }

 private:
  void set_scale() {
    const auto value = [&](const char* name) { return payload_.scalar<float>(name); };
    const auto bins = static_cast<float>(payload_.scalar<std::uint32_t>("n_bins"));
    gains_.scale = {.min_gain = value("min_gain"),
                    .gain_step = (value("max_gain") - value("min_gain")) / bins,
                    .min_pedestal = value("min_ped"),
                    .pedestal_step = (value("max_ped") - value("min_ped")) / bins};
    gains_.set_form(GainForm::run2);
  }

  [[nodiscard]] std::uint8_t pedestal_code(std::uint8_t code) const {
    if (code == dead_ || code == noisy_) return code == dead_ ? dead_code : noisy_code;
    if (code >= noisy_code) throw InputError(fmt::format("it uses the reserved pedestal code {} as a value", code));
    return code;
  }

  void read_module(std::size_t row, int module, ModuleSize size) {
    const auto all = values_in<std::uint8_t>(bytes_of(payload_.get<std::int8_t>("codes")));
    const std::size_t begin = payload_.get<std::uint32_t>("index.begin")[row];
    const std::size_t end = payload_.get<std::uint32_t>("index.end")[row];
    const int columns = payload_.get<std::int32_t>("index.ncols")[row];
    const std::size_t cell_codes = is_by_pixel_ ? roc_rows + 1 : 2;
    if (columns != size.columns * roc_columns || end > all.size() || end < begin + cell_codes * size.rows * columns) {
      throw InputError(fmt::format("module {} has {} columns in the codes {} to {}, which does not fit its {} ROCs",
                                   module, columns, begin, end, size.rocs()));
    }
    if (is_by_pixel_) {
      gains_.modules_by_pixel.push_back(static_cast<std::uint16_t>(module));
      gains_.pixel_pedestal_codes.resize(gains_.modules_by_pixel.size() * module_pixels, dead_code);
    }
    for (int col = 0; col < columns; ++col) {
      for (int half = 0; half < size.rows; ++half) {
        const auto codes = all.subspan(begin + col * ((end - begin) / columns) + half * cell_codes, cell_codes);
        const int cell = gain_cell(make_key(module, half * roc_rows, col));
        gains_.gain_codes[cell] = is_by_pixel_ ? codes.back() : codes.front();
        gains_.pedestal_codes[cell] =
            is_by_pixel_ ? read_pixels(codes, pixel_in_module(half * roc_rows, col)) : pedestal_code(codes.back());
      }
    }
  }

  /// Returns the cell's own code: the mean of its pixels, unless its gain marks it as dead or noisy.
  std::uint8_t read_pixels(std::span<const std::uint8_t> codes, int first_pixel) {
    if (codes.back() == dead_ || codes.back() == noisy_) return pedestal_code(codes.back());
    const auto own = std::span(gains_.pixel_pedestal_codes).last(module_pixels).subspan(first_pixel, roc_rows);
    int sum = 0;
    int alive = 0;
    for (int row = 0; row < roc_rows; ++row) {
      own[row] = pedestal_code(codes[row]);
      if (own[row] >= noisy_code) continue;
      sum += own[row];
      ++alive;
    }
    return alive == 0 ? dead_code : static_cast<std::uint8_t>(sum / alive);
  }

  const Table& payload_;
  bool is_by_pixel_;
  std::uint32_t dead_;
  std::uint32_t noisy_;
  Gains gains_;
};

Table make_gains(bool is_by_pixel, const Payloads& payloads) {
  const Gains gains = GainReader(payloads.main(), is_by_pixel).read();
  if (!gains.builtin_modules.empty())
    payloads.warn(fmt::format("it lacks {} modules, which get the median of the others as a stand-in",
                              gains.builtin_modules.size()));
  return gains.to_table();
}

constexpr const char* trigger_gain_record = "SiPixelGainCalibrationForHLTRcd";

Type beam_spot_layout() {
  return class_of({{"position", array_of(3, f64)},
                   {"sigma_z width_x width_y width_x_error width_y_error dxdz dydz", f64},
                   {"covariance", array_of(7, array_of(7, f64))},
                   {"type", i32},
                   {"emittance_x emittance_y beta_star", f64}});
}

PayloadType online_beam_spot_type() {
  const std::vector<Members> first{{"base", beam_spot_layout()}, {"last_lumi last_run last_fill", i32}};
  std::vector<Members> later = first;
  for (const auto& [name, item] : {Members{"ints", i32}, {"floats", f32}, {"strings", string()}, {"times", u64}})
    later.push_back({name, vector_of(vector_of(item))});
  return {"BeamSpotOnlineObjects", {class_of(later), class_of(first)}};
}

tracking::BeamSpot beam_spot_in(const Table& payload) {
  tracking::BeamSpot spot;
  std::ranges::copy(payload.get<double>(payload.has("position") ? "position" : "base.position"), spot.position.begin());
  return spot;
}

/// The trigger also stores the fits that failed. One bad row must not stop the conversion of a year.
bool is_good_fit(const Table& payload) {
  constexpr int tracker_fit = 2;
  return beam_spot_in(payload).is_possible() &&
         (payload.has("position") || payload.scalar<std::int32_t>("base.type") == tracker_fit);
}

/// CMSSW takes the field map of the nearest nominal current. A current of -1 means that it is not known.
double field_in(const Table& run_info) {
  constexpr double usual = tracking::Field{}.tesla;
  constexpr auto maps = std::to_array<std::pair<float, double>>(
      {{-1, usual}, {0, 0}, {9558, 2}, {14416, 3}, {16819, 3.5}, {18268, usual}, {19262, 4}});
  const auto current = run_info.scalar<float>("avg_current");
  return std::ranges::min(maps, {}, [&](const auto& map) { return std::abs(map.first - current); }).second;
}

}  // namespace

const Layout& layout_with(std::span<const std::uint32_t> detids) {
  const auto count = [&](const Layout& layout) {
    return std::ranges::count_if(detids, [&](std::uint32_t detid) { return module_with(layout, detid).has_value(); });
  };
  const Layout& layout = count(phase0) > count(phase1) ? phase0 : phase1;
  if (count(layout) == 0) throw InputError("it has no module of the pixel detector");
  return layout;
}

std::vector<DatabaseRoute> cabling_routes() {
  static const PayloadType type{"SiPixelFedCablingMap",
                                {class_of({{"base", class_of({})},
                                           {"version", string()},
                                           {"map", map_of(class_of({{"fed link roc", u32}}),
                                                          class_of({{"detid roc_in_module roc_in_link", u32}}))}})}};
  return {{{{"SiPixelFedCablingMapRcd", &type}}, make_cabling}};
}

std::vector<DatabaseRoute> bad_roc_routes() {
  static const PayloadType type{
      "SiPixelQuality",
      {class_of({{"modules", vector_of(class_of({{"detid", u32}, {"error_type", i32}, {"bad_rocs", u16}}))}})}};
  // CMSSW's unpacker takes the labelled list, where a global tag has one.
  return {{{{"SiPixelQualityFromDbRcd:forRawToDigi", &type}}, make_bad_rocs},
          {{{"SiPixelQualityFromDbRcd", &type}}, make_bad_rocs}};
}

std::vector<DatabaseRoute> trigger_gain_routes() {
  static const PayloadType type{"SiPixelGainCalibrationForHLT", {gains_layout(true), gains_layout(false)}};
  return {{{{trigger_gain_record, &type}},
           std::bind_front(make_gains, false),
           {std::string(StatedGainForm::table_name), std::string(Gains::offline_table_name)}}};
}

std::vector<DatabaseRoute> offline_gain_routes() {
  static const PayloadType type{"SiPixelGainCalibrationOffline", {gains_layout(false)}};
  return {{{{"SiPixelGainCalibrationOfflineRcd", &type}},
           std::bind_front(make_gains, true),
           names_of<StatedGainForm>(),
           trigger_gain_record}};
}

std::vector<DatabaseRoute> beam_spot_routes() {
  static const PayloadType offline{"BeamSpotObjects", {beam_spot_layout()}};
  static const PayloadType online = online_beam_spot_type();
  std::vector<DatabaseRoute> routes;
  for (const DatabaseRecord& record : {DatabaseRecord{"BeamSpotObjectsRcd", &offline},
                                       {"BeamSpotOnlineHLTObjectsRcd", &online},
                                       {"BeamSpotOnlineLegacyObjectsRcd", &online}}) {
    routes.push_back({.records = {record},
                      .make = [](const Payloads& payloads) { return beam_spot_in(payloads.main()).to_table(); },
                      .is_usable = is_good_fit});
  }
  return routes;
}

DatabaseRecord field_record() { return {run_info_record, &run_info_type(), "", field_in}; }

std::vector<DatabaseRoute> field_routes() {
  return {{{field_record()},
           [](const Payloads& payloads) { return tracking::Field{field_in(payloads.main())}.to_table(); }}};
}

}  // namespace fedreco::pixel
