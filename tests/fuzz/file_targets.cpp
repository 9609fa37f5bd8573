// The readers of foreign files. Each may refuse its input, but only with an InputError that names the file.

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daq/tcds.hpp"
#include "detectors/calo/table_files.hpp"
#include "detectors/ecal/table_files.hpp"
#include "detectors/hcal/table_files.hpp"
#include "detectors/job_config.hpp"
#include "detectors/pixel/geometry_file.hpp"
#include "detectors/pixel/table_files.hpp"
#include "fuzz/targets.hpp"
#include "io/foreign/pixeltrack_events.hpp"
#include "io/store/event_pick.hpp"
#include "io/store/lumi_mask.hpp"
#include "sim/pixel_detector.hpp"
#include "sim/pixel_geometry.hpp"

namespace fedreco::fuzz {
namespace {

using Path = std::filesystem::path;
using Reader = std::function<void(const Path&)>;

void read_as_file(Bytes content, const Reader& reader) {
  static const int file = memfd_create("input", 0);
  static const std::string path = fmt::format("/proc/self/fd/{}", file);
  require(ftruncate(file, 0) == 0 && pwrite(file, content.data(), content.size(), 0) == std::ssize(content),
          "the input could not be stored");
  try {
    reader(path);
  } catch (const InputError& error) {
    require(std::string_view(error.what()).find(path) != std::string_view::npos, error.what());
  }
}

void read_containers(Bytes input) {
  std::size_t bytes = 0;
  const io::EventSink sink = [&](daq::RawEvent event) {
    daq::record_framing_faults(event);
    daq::apply_tcds_record(event, false);
    for (const daq::RawFragment& fragment : event.fragments) bytes += fragment.bytes.size();
    require(bytes <= input.size(), "there are more bytes than the file has");
  };
  for (const auto& [fit, read] :
       {std::pair{&io::fit_as_frd, &io::read_frd}, {&io::fit_as_raw_bin, &io::read_raw_bin}}) {
    bytes = 0;
    read_as_file(input, [&, fit = fit, read = read](const Path& path) {
      if (const io::InputFile file(path); fit(file) != io::Fit::no) read(file, sink);
    });
  }
}

std::vector<Input> container_seeds() {
  std::vector<std::uint32_t> record(120);
  record[7] = 1;  // The TCDS record's version.
  const Path path = std::filesystem::temp_directory_path() / fmt::format("fedreco-seed-{}", getpid());
  std::vector<Input> seeds;
  for (const std::uint64_t number : {std::uint64_t{1}, std::uint64_t{1} << 40U}) {
    const daq::RawEvent event{
        {.event = number}, {daq::make_fragment(601, {}, {}), daq::make_fragment(1024, {}, record)}, {}};
    io::FrdWriter frd({path, true});
    for (int i = 0; i < 2; ++i) frd.append(event);
    frd.publish();
    const Input whole = io::read_table_file(path);
    seeds.insert(seeds.end(), {whole, {whole.begin() + 32, whole.end()}});
    io::BinaryWriter raw_bin({path, true});
    io::append_raw_bin(raw_bin, event);
    raw_bin.publish();
    seeds.push_back(io::read_table_file(path));
  }
  std::filesystem::remove(path);
  return seeds;
}

/// These files are too large to mutate whole. The input's first byte picks a file, and each further 8 bytes give
/// a place in that file and a new value for it.
void read_binary_tables(Bytes input) {
  static const std::vector<std::pair<Input, Reader>> files{
      {io::cabling_map_bin(sim::pixel_cabling()), io::read_pixel_cabling},
      {io::gain_bin(sim::pixel_gains()), [](const Path& path) { io::read_pixel_gains(path, pixel::GainForm::run2); }},
      {io::cpefast_bin(sim::pixel_geometry()), io::read_pixel_geometry}};
  if (input.empty()) return;
  auto [content, reader] = files[load<std::uint8_t>(input, 0) % files.size()];
  for (std::size_t at = 1; at + 8 <= input.size() && content.size() >= 4; at += 8) {
    const auto place = load<std::uint32_t>(input, at);
    const std::size_t offset = (place & 0xFFFFFFU) % (content.size() / 4) * 4;
    std::memcpy(&content[offset], &input[at + 4], 4);
    if (place >> 24U == 0xFF) content.resize(offset);
  }
  read_as_file(content, reader);
}

std::vector<Input> binary_table_seeds() {
  std::vector<Input> seeds;
  // Each seed changes one size or scale. Its place in the file is counted in 4-byte words.
  for (const auto& [file, word] : std::initializer_list<std::pair<std::uint8_t, std::uint32_t>>{
           {0, 1}, {0, 57601}, {0, 360'000}, {0, 360'032}, {1, 2}, {1, 6002}, {1, 6008}, {1, 6012}, {2, 4}, {2, 20}}) {
    append_value(seeds.emplace_back(), file);
    append_value(seeds.back(), std::array<std::uint32_t, 2>{word, 1});
  }
  return seeds;
}

struct TextFormat {
  Reader read;
  std::vector<std::string> samples;
};

std::string repeated(const std::string& text, int times) {
  return fmt::format("{}", fmt::join(std::vector(times, text), ""));
}

TextFormat ecal_format(const ecal::ConstantSpec& spec) {
  const std::string values = repeated(" 1", spec.width);
  std::vector<std::string> samples{fmt::format("EB={0} EE={0}\n", values),
                                   "EBG6 [10] = 1 0.5 0 0 0 0 0 0 0 0\nEE 30 0.5\n"};
  if (spec.by_crystal) samples.back() = fmt::format("# a\n-85 1 0{0} 838904321\n41;1;-1;1,5;872420481\n", values);
  if (spec.constant == ecal::Constant::covariances)
    samples.emplace_back("1 1 0 0,0=1e-6 0,1=0\nEB 3" + repeated(" 0", 12));
  if (spec.has_times())
    samples.emplace_back("T 1 3" + repeated(" 2", 92) + "\nP 838904321 1 1 1\n# T 3 -1" + repeated(" 4", 92) +
                         "\nP 838904321 1 1 1 -85 1 0\n");
  if (spec.by_crystal) samples.emplace_back("rawid,ieta,iphi,value\n838904321,-85,1,1\n");
  for (const auto& [constant, root, children] :
       std::initializer_list<std::tuple<ecal::Constant, const char*, const char*>>{
           {ecal::Constant::intercalib, "EcalFloatCondObjectContainer", "<Value>1</Value>"},
           {ecal::Constant::adc_to_gev, "EcalADCToGeVConstant", "<BarrelValue>1</BarrelValue>"},
           {ecal::Constant::laser, "EcalLaserAPDPNRatios", "<p1>1</p1><p2>1</p2><p3>1</p3></cell><cell><t1>1</t1>"}}) {
    if (spec.constant == constant)
      samples.push_back(fmt::format(
          "<{0}>\n<cell iEta=\"1\" iPhi=\"2\" ix=\"41\" iy=\"1\" zside=\"1\">{1}</cell></{0}>", root, children));
  }
  const auto read = [constant = spec.constant](const Path& path) {
    for (const ecal::Constants& filled : io::read_ecal_constants(path, constant))
      naming(path, [&] { ecal::Constants(constant).patch(filled); });
  };
  return {read, samples};
}

TextFormat hcal_format(const hcal::ConstantSpec& spec) {
  const auto read = [constant = spec.constant](const Path& path) {
    hcal::Constants table(constant);
    io::read_hcal_constants(path, io::ChargeUnit::adc, table);
    hcal::Constants::from_table(constant, table.to_table());
  };
  const int count = spec.constant == hcal::Constant::widths ? 10 : static_cast<int>(spec.width);
  return {read, {"#U fC\n-1 1 1 HB" + repeated(" 1", count), "1 1 1 ZDC_EM (hex) 80 0\n1 1 1 CALIB_HB 1 1 1 1\n"}};
}

const std::vector<TextFormat>& text_formats() {
  static const std::vector<TextFormat> formats = [] {
    std::vector<TextFormat> all{
        {io::read_pixel_cabling, {"fed,link,roc,detid,roc_in_module,module,bad\n1200,1,1,303042564,0,0,0\n"}},
        {io::read_pixel_geometry,
         {"module detid x y z r00 r01 r02 r10 r11 r12 r20 r21 r22 thickness shift_x shift_y err_x_multi err_x_single "
          "err_x_big err_y_multi err_y_single err_y_big\n0 1 3 0 0 1 0 0 0 1 0 0 0 1 0.03 0 0 .1 .1 .1 .1 .1 .1\n"}},
        {io::read_ecal_map, {"100 60 -1 1 1 2 4 1 20 1 1 1\n"}},
        {[](const Path& path) { hcal::ElectronicsMap::from_table(io::read_hcal_map(path).map.to_table()); },
         {"0 20 1 u 0 0 0 0 HB 1 1 1\n0 20 1 u 0 0 0 1 HT -1 12\n0 3 4 t 24 4 5 1 HOX -4 1 -999\n"}},
        {io::LumiMask::read, {"Title\n{\"1\": [[1, 5], [7, 0]]} # a\n"}},
        {[](const Path& path) { static_cast<void>(JobConfig::from_file(path).to_toml()); },
         {"Title\nsteps: [\"all\"]\n[ecal]\namplitude_error = true\n", JobConfig().to_toml()}}};
    for (const ecal::ConstantSpec& spec : ecal::constant_specs()) all.push_back(ecal_format(spec));
    for (const hcal::ConstantSpec& spec : hcal::constant_specs()) all.push_back(hcal_format(spec));
    all.push_back({io::read_ecal_geometry, {"838904321 -1.478454 -0.166543 300.106812\n"}});
    all.push_back({io::read_tower_map, {"0x340000a9 -18 39\n"}});
    all.push_back({[](const Path& path) { io::EventPick::of_arguments({"@" + path.string()}); },
                   {"Title\n1:2:3, 1:2:4 # a\n", "event;run;lumi\n3;1;2\n"}});
    all.push_back({[](const Path& path) {
                     JobConfig config = JobConfig::from_file(path);
                     naming(path, [&] { config.resolve(); });
                   },
                   {"keep = ['objects', 'ecal/rechits:detid+energy']\ncut = ['ecal/rechits.energy > 0.5']\n"
                    "select = ['count(pixel/vertices) >= 2', 'max(calo/towers.et)!=1e3']\n"}});
    return all;
  }();
  return formats;
}

/// The first byte picks the format.
void read_text_tables(Bytes input) {
  if (input.empty()) return;
  read_as_file(input.subspan(1), text_formats()[load<std::uint8_t>(input, 0) % text_formats().size()].read);
}

std::vector<Input> text_table_seeds() {
  std::vector<Input> seeds;
  for (std::size_t format = 0; format < text_formats().size(); ++format) {
    for (const std::string& sample : text_formats()[format].samples) {
      append_value(seeds.emplace_back(), static_cast<std::uint8_t>(format));
      append_bytes(seeds.back(), bytes_of(sample));
    }
  }
  return seeds;
}

void read_link_map(Bytes input) {
  read_as_file(input, [](const Path& path) { pixel::Cabling::from_table(io::read_pixel_cabling(path).to_table()); });
}

std::vector<Input> link_map_seeds() {
  constexpr std::string_view text = R"(VERSION 17  29.02.2012
FED: 0
  LNK: 1 MOD: BPix_BpI_SEC1_LYR1_LDR1H_MOD1  ROC: 8, 15
  LNK: 2 MOD: BPix_BmO_SEC2_LYR3_LDR4F_MOD4  ROC: 0, 15
# The disks
FED: 32
  LNK: 1 MOD: FPix_BpI_D1_BLD3_PNL1_PLQ0 TYP: P4R
  LNK: 2 MOD: FPix_BmO_D2_BLD12_PNL2_PLQ0 TYP: P3L
)";
  const Bytes bytes = bytes_of(text);
  return {{bytes.begin(), bytes.end()}};
}

}  // namespace

std::vector<Target> file_targets() {
  return {{"containers", read_containers, container_seeds},
          {"binary_tables", read_binary_tables, binary_table_seeds},
          {"text_tables", read_text_tables, text_table_seeds},
          {"link_map", read_link_map, link_map_seeds}};
}

}  // namespace fedreco::fuzz
