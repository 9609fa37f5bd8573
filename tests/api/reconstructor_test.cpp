#include <gtest/gtest.h>
#include <unistd.h>

#include <fedreco/fedreco.hpp>

#include "core/launch.hpp"
#include "io/store/conditions_file.hpp"
#include "io/store/raw_writer.hpp"
#include "sim/simulator.hpp"
#include "support/blocks.hpp"
#include "tracking/conditions.hpp"

namespace fedreco {
namespace {

using Values = std::map<std::string, std::vector<double>>;

/// Some columns of every kind: of each detector, wide ones, and those that the host makes.
Values values_of(const Event& event) {
  Values values;
  const auto add = [&](const char* collection, const char* name, auto type) {
    const auto column = event.column<decltype(type)>(collection, name);
    values[std::string(collection) + "/" + name].assign(column.begin(), column.end());
  };
  add("events", "event", std::uint64_t{});
  add("events", "status_tracks", std::uint8_t{});
  add("daq/errors", "type", std::uint16_t{});
  add("pixel/clusters", "charge", std::uint32_t{});
  add("pixel/tracks", "pt", float{});
  add("pixel/tracks", "hits", std::int32_t{});
  add("ecal/rechits", "energy", float{});
  add("hcal/rechits", "energy", float{});
  return values;
}

std::vector<Values> values_of(const Columns& columns) {
  std::vector<Values> all;
  all.reserve(columns.events());
  for (std::size_t i = 0; i < columns.events(); ++i) all.push_back(values_of(columns.event(i)));
  return all;
}

template <class T>
struct Doubled {
  DeviceColumn<T> from;
  Kokkos::View<T*> to;

  KOKKOS_FUNCTION void operator()(int i) const { to(i) = 2 * from(i); }
};

template <class T>
void expect_device_equals_host(const Columns& columns, const char* collection, const char* name) {
  const DeviceColumn<T> device = columns.device<T>(collection, name);
  const Kokkos::View<T*> doubled("doubled", device.size());
  launch("fedreco::test::double", range(ExecSpace(), device.size()), Doubled<T>{device, doubled});
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), doubled);
  const HostColumn<T> host = columns.host<T>(collection, name);
  ASSERT_EQ(found.size(), host.size());
  ASSERT_GT(host.size(), 0);
  for (std::size_t i = 0; i < host.size(); ++i) ASSERT_EQ(found(i), 2 * host(i)) << collection << "/" << name;
}

template <class Function>
std::string refusal_of(Function function) {
  try {
    function();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was refused";
}

class Library : public testing::Test {
 protected:
  /// Three events, each in its own lumi section. The second has a damaged fragment.
  Library() {
    std::filesystem::create_directory(folder);
    const sim::Simulator simulator({3, 1});
    for (std::uint32_t i = 0; i < 3; ++i) {
      raw.push_back(simulator.event(i).raw);
      raw.back().header.lumi = i + 1;
    }
    raw[1].fragments.front() = flipped(raw[1].fragments.front(), 0, 1ULL << 60U);
    for (const daq::RawEvent& event : raw) {
      events.push_back({1, event.header.lumi, event.header.event, {}, FedEvent::Source::simulated_by_fedreco});
      for (const auto& [fed, bytes] : event.fragments) events.back().fragments.push_back({fed, bytes});
    }
  }

  ~Library() override { std::filesystem::remove_all(folder); }

  std::vector<Values> through_a_file(const Options& options) {
    io::RawWriter writer({folder / "raw.h5"}, {}, 0);
    for (daq::RawEvent event : raw) {
      daq::record_framing_faults(event);
      writer.append(event);
    }
    writer.publish("simulate", "{}");
    std::vector<Values> all;
    reconstruct(folder / "raw.h5", options, [&](const Event& event) { all.push_back(values_of(event)); });
    return all;
  }

  std::filesystem::path folder = testing::TempDir() + "fedreco-library-" + std::to_string(getpid());
  std::vector<daq::RawEvent> raw;
  std::vector<FedEvent> events;
};

TEST_F(Library, FragmentsInMemoryGiveTheResultsOfARawFileInAnyOrderAndAnyBatches) {
  const std::vector<Values> expected = through_a_file({});
  for (const auto& [name, values] : expected.at(1)) EXPECT_FALSE(values.empty()) << name;

  Reconstructor reconstructor({});
  EXPECT_EQ(values_of(reconstructor.process(events)), expected);
  std::ranges::reverse(events[2].fragments);
  EXPECT_EQ(values_of(reconstructor.process(std::span(events).last(1))), std::vector{expected[2]});

  const Columns none = reconstructor.process({});
  EXPECT_EQ(none.events(), 0);
  EXPECT_EQ(none.host<std::int64_t>("pixel/tracks", "offsets").size(), 1);
  EXPECT_EQ(none.device<float>("pixel/tracks", "pt").size(), 0);
}

TEST_F(Library, EachEventOfOneCallGetsItsOwnConditionsAndKernelsCanReadTheColumns) {
  io::Conditions conditions;
  conditions.add(io::ConditionsEntry::of(tracking::Field{}, "usual"), {});
  conditions.add(io::ConditionsEntry::of(tracking::Field{7.6}, "doubled"), {{1, 2}, {1, 2}});
  io::write_conditions(conditions, {folder / "conditions.h5"}, 0);
  Reconstructor changing({.conditions = folder / "conditions.h5"});
  Reconstructor constant({});
  const Columns joined = changing.process(events);
  const Columns whole = constant.process(events);

  EXPECT_EQ(values_of(joined), through_a_file({.conditions = folder / "conditions.h5"}));
  for (const std::size_t i : {0, 1, 2}) EXPECT_EQ(values_of(joined.event(i)) == values_of(whole.event(i)), i != 1);
  for (const Columns& columns : {joined, whole}) {
    expect_device_equals_host<std::uint32_t>(columns, "pixel/clusters", "charge");
    expect_device_equals_host<std::int64_t>(columns, "pixel/clusters", "offsets");
    expect_device_equals_host<std::uint64_t>(columns, "events", "event");
    expect_device_equals_host<std::uint16_t>(columns, "daq/errors", "type");
  }
}

TEST_F(Library, RecordedEventsNeedRealTablesAndARefusalDoesNoHarm) {
  std::vector<std::string> warnings;
  Reconstructor digis(
      {.steps = {"hcal"}, .keep = {"hcal/digis"}, .warn = [&](const std::string& text) { warnings.push_back(text); }});
  Reconstructor clusters({.steps = {"pixel"}, .allow_builtin = true});
  std::vector<FedEvent> recorded = events;
  recorded[2].source = FedEvent::Source::recorded;
  EXPECT_NE(refusal_of([&] { clusters.process(recorded); }).find("--pixel-cabling"), std::string::npos);
  EXPECT_EQ(clusters.process(events).events(), 3);

  digis.process(recorded);
  digis.process(recorded);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_NE(warnings[0].find("--hcal-emap"), std::string::npos);
}

TEST_F(Library, FedsCanBeAssignedToAnotherDetector) {
  Reconstructor reconstructor({.steps = {"pixel"}, .assign = {"other=1200-1349"}});
  EXPECT_EQ(reconstructor.process(events).host<std::uint32_t>("pixel/clusters", "charge").size(), 0);
}

TEST_F(Library, BadInputAndWrongNamesAreRefusedWithTheCause) {
  Reconstructor reconstructor({.steps = {"pixel"}});
  const std::vector<std::byte> large(std::size_t{9} << 20U);
  const auto expect_refused = [&](const std::vector<FedFragment>& fragments, const char* cause) {
    const std::vector<FedEvent> two{events[0], {1, 1, 2, fragments}};
    const std::string message = refusal_of([&] { reconstructor.process(two); });
    EXPECT_TRUE(message.find("index 1") != std::string::npos && message.find(cause) != std::string::npos) << message;
  };
  expect_refused({{4096, {}}}, "FED id 4096");
  expect_refused({{1200, large}}, "8 MiB");
  expect_refused(std::vector(5, FedFragment{1200, std::span(large).first(std::size_t{7} << 20U)}), "32 MiB");
  expect_refused(std::vector<FedFragment>(8193), "8192 fragments");

  const Columns columns = reconstructor.process(events);
  EXPECT_THROW(std::ignore = columns.device<float>("pixel/clusters", "charge"), std::invalid_argument);
  EXPECT_THROW(std::ignore = columns.host<float>("ecal/rechits", "energy"), std::invalid_argument);
  EXPECT_THROW(std::ignore = columns.host<std::int64_t>("events", "offsets"), std::invalid_argument);
  EXPECT_THROW(std::ignore = columns.event(3), std::out_of_range);
}

}  // namespace
}  // namespace fedreco
