// The payloads of CMS's database: the archive reader, and the code that makes a table from what it has read.

#include "detectors/pixel/hit_errors.hpp"
#include "detectors/table_request.hpp"
#include "fuzz/targets.hpp"
#include "io/foreign/conddb/archive.hpp"
#include "sim/pixel_geometry.hpp"

namespace fedreco::fuzz {
namespace {

struct Use {
  const DatabaseRoute* route;
  std::size_t record;
};

const std::vector<Use>& uses() {
  static const std::vector<Use> all = [] {
    std::vector<Use> found;
    for (const TableSpec& table : all_tables()) {
      for (const DatabaseRoute& route : table.routes) {
        for (std::size_t record = 0; record < route.records.size(); ++record) found.push_back({&route, record});
      }
    }
    return found;
  }();
  return all;
}

/// The first byte picks the record. Only an InputError may refuse the rest.
void read_payload(Bytes input) {
  if (input.empty()) return;
  const auto [route, record] = uses()[load<std::uint8_t>(input, 0) % uses().size()];
  io::Conditions conditions;
  const auto ignore = [](const std::string& /*text*/) {};
  const TableRequest request{conditions, {}, {}, ignore};
  Payloads payloads{std::vector<std::shared_ptr<const Table>>(route->records.size()), request, ignore};
  try {
    const auto payload = std::make_shared<const Table>(decode(input.subspan(1), *route->records[record].type));
    require(payload->bytes() <= sizeof(double) * input.size(), "a byte gave more than one number");
    payloads.of_records[record] = payload;
    if (record == 0) {
      if (route->is_usable == nullptr || route->is_usable(*payload)) route->make(payloads);
    } else if (route->records[record].type == &pixel::HitErrors::payload_type()) {
      static const tracking::Module module = sim::pixel_geometry().modules.front();
      static_cast<void>(pixel::HitErrors(payload.get()).of(pixel::phase1, 0, module));
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
}

bool decodes(Bytes input, const Use& use) {
  try {
    static_cast<void>(decode(input.subspan(1), *use.route->records[use.record].type));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Zeros are a header, an empty vector or a number, so enough of them make a payload of most types. The corpus has
/// payloads with items.
std::vector<Input> payload_seeds() {
  std::vector<Input> seeds;
  for (std::size_t use = 0; use < uses().size(); ++use) {
    Input seed{static_cast<std::byte>(use), std::byte{0x7F}, std::byte{1}, std::byte{18}};
    while (seed.size() < 64 && !decodes(seed, uses()[use])) seed.emplace_back();
    seeds.push_back(seed);
  }
  return seeds;
}

}  // namespace

Target conddb_target() { return {"conddb_archive", read_payload, payload_seeds}; }

}  // namespace fedreco::fuzz
