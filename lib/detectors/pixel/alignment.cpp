#include "detectors/pixel/alignment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/text.hpp"
#include "detectors/pixel/hit_errors.hpp"
#include "detectors/pixel/payloads.hpp"
#include "detectors/table_request.hpp"
#include "pixel/modules.hpp"

namespace fedreco::pixel {
namespace {

using namespace io::conddb;
using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

/// The places of the records in the route.
enum Part : std::uint8_t { frames, global_position, lorentz_angles, error_tables, alignment_errors, run_info };

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// Finds the rows of a payload by detid. A payload that is null has none.
class RowsById {
 public:
  RowsById(const Table* payload, const char* column) : payload_(payload) {
    if (payload == nullptr) return;
    for (std::size_t row = 0; const std::uint32_t detid : payload->get<std::uint32_t>(column)) rows_[detid] = row++;
  }

  /// The `width` values of that id in a column, or none.
  template <class T>
  [[nodiscard]] std::span<const T> values(const char* column, std::uint32_t detid, std::size_t width = 1) const {
    const auto found = rows_.find(detid);
    return found == rows_.end() ? std::span<const T>() : payload_->get<T>(column).subspan(found->second * width, width);
  }

 private:
  const Table* payload_;
  std::unordered_map<std::uint32_t, std::size_t> rows_;
};

struct Frame {
  Vector centre{};
  Matrix axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< Each row is a local axis.
};

std::optional<Frame> frame_of(const RowsById& alignment, std::uint32_t detid) {
  const auto centre = alignment.values<double>("items.t.xyz", detid, 3);
  if (centre.empty()) return std::nullopt;
  const auto angles = alignment.values<double>("items.euler.angles", detid, 3);
  const auto [sin_phi, sin_theta, sin_psi] = Vector{std::sin(angles[0]), std::sin(angles[1]), std::sin(angles[2])};
  const auto [cos_phi, cos_theta, cos_psi] = Vector{std::cos(angles[0]), std::cos(angles[1]), std::cos(angles[2])};
  return Frame{{centre[0], centre[1], centre[2]},
               {{{cos_psi * cos_phi - cos_theta * sin_phi * sin_psi, cos_psi * sin_phi + cos_theta * cos_phi * sin_psi,
                  sin_psi * sin_theta},
                 {-sin_psi * cos_phi - cos_theta * sin_phi * cos_psi,
                  -sin_psi * sin_phi + cos_theta * cos_phi * cos_psi, cos_psi * sin_theta},
                 {sin_theta * sin_phi, -sin_theta * cos_phi, cos_theta}}}};
}

void place_module(const Frame& own, const Frame& tracker, tracking::Module& module) {
  for (int i = 0; i < 3; ++i) {
    module.centre[i] = static_cast<float>(dot(tracker.axes[i], own.centre) + tracker.centre[i]);
    for (int j = 0; j < 3; ++j) module.rotation[3 * i + j] = static_cast<float>(dot(tracker.axes[i], own.axes[j]));
  }
}

/// The tangent of the Lorentz angle per tesla, as in CMS's simulation.
double nominal_mobility(const Layout& layout, int module) {
  if (layout.phase == Phase::zero) return 0.4 / 3.8;
  return std::array{0.065, 0.078, 0.090, 0.100, 0.077}.at(std::min(layout.layer_of(module), layout.barrel_layers));
}

void set_shift(double mobility, double tesla, tracking::Module& module) {
  const auto [x, y, z] = Vector{mobility * tesla * module.rotation[6], mobility * tesla * module.rotation[7],
                                mobility * tesla * module.rotation[8]};
  const double scale = module.thickness / 2 / (1 + z * z);
  module.shift = {static_cast<float>(scale * (y + z * x)), static_cast<float>(-scale * (x - z * y))};
}

/// `covariance` is the lower triangle of a matrix that starts with the global x, y and z.
void add_alignment_error(std::span<const double> covariance, tracking::Module& module) {
  for (std::size_t k = 0; k < module.errors.size() && !covariance.empty(); ++k) {
    const auto along = [&](int i) { return double{module.rotation[3 * i + k / 3]}; };
    double variance = double{module.errors[k]} * module.errors[k];
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) variance += (i == j ? 1 : 2) * covariance[i * (i + 1) / 2 + j] * along(i) * along(j);
    }
    module.errors[k] = static_cast<float>(std::sqrt(variance));
  }
}

double field_for(const Payloads& payloads) {
  // The flag's own reader refuses a bad value.
  if (const auto given = parse_number<double>(trim(payloads.request.value_of("--field").value_or("")))) return *given;
  const auto& info = payloads.of_records[run_info];
  return info ? field_record().only_value(*info) : tracking::Field{}.tesla;
}

Table make_geometry(const Payloads& payloads) {
  constexpr std::uint32_t tracker_id = 1;
  const auto payload = [&](Part part) { return payloads.of_records[part].get(); };
  const auto detids = payloads.main().get<std::uint32_t>("items.detid");
  const Layout& layout = layout_with(detids);
  const RowsById alignment(payload(frames), "items.detid");
  const RowsById mobilities(payload(lorentz_angles), "map.first");
  const RowsById covariances(payload(alignment_errors), "items.detid");
  const HitErrors hit_errors(payload(error_tables));
  const std::optional<Frame> tracker = frame_of({payload(global_position), "items.detid"}, tracker_id);
  if (payload(global_position) != nullptr && !tracker)
    throw InputError("the global position has no item for the tracker");
  const double tesla = field_for(payloads);

  tracking::Geometry geometry{std::vector<tracking::Module>(layout.modules()), !tracker};
  for (const std::uint32_t detid : detids) {
    const std::optional<int> index = module_with(layout, detid);
    if (!index) continue;
    tracking::Module& module = geometry.modules[*index];
    module.detid = detid;
    module.thickness = DetId{detid}.is_barrel() ? 0.0285F : 0.029F;
    place_module(frame_of(alignment, detid).value_or(Frame{}), tracker.value_or(Frame{}), module);
    const auto mobility = mobilities.values<float>("map.second", detid);
    geometry.has_stand_ins |= mobility.empty();
    set_shift(mobility.empty() ? nominal_mobility(layout, *index) : mobility[0], tesla, module);
    module.errors = hit_errors.of(layout, *index, module);
    add_alignment_error(covariances.values<double>("items.cov", detid, 21), module);
  }
  if (const auto missing = std::ranges::count(geometry.modules, 0U, &tracking::Module::detid); missing > 0)
    throw InputError(fmt::format("the alignment lacks {} of the {} modules", missing, layout.modules()));
  geometry.validate();
  return geometry.to_table();
}

}  // namespace

std::vector<DatabaseRoute> geometry_routes() {
  static const PayloadType alignments{
      "Alignments",
      {class_of({{"items", vector_of(class_of({{"t", class_of({{"xyz", row_of(3, f64)}})},
                                               {"euler", class_of({{"angles", row_of(3, f64)}})},
                                               {"detid", u32}}))}})}};
  static const PayloadType errors{
      "AlignmentErrorsExtended",
      {class_of({{"items", vector_of(class_of({{"cov", array_of(21, f64)}, {"detid", u32}}))}})}};
  static const PayloadType lorentz{"SiPixelLorentzAngle", {class_of({{"map", map_of(u32, f32)}})}};
  DatabaseRecord field = field_record();
  field.if_missing = "the Lorentz shifts are those at 3.8 T, or at --field";
  return {{{{"TrackerAlignmentRcd", &alignments},
            {"GlobalPositionRcd", &alignments, "the tracker is taken to be centred, as a stand-in"},
            {"SiPixelLorentzAngleRcd", &lorentz, "nominal Lorentz angles stand in"},
            {"SiPixelGenErrorDBObjectRcd", &HitErrors::payload_type(), "the hits get CMS's usual errors"},
            {"TrackerAlignmentErrorExtendedRcd", &errors, "no alignment error is added to the hits' errors"},
            field},
           make_geometry}};
}

}  // namespace fedreco::pixel
