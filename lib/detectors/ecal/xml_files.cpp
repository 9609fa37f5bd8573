// The XML forms of CMSSW's CondTools/Ecal.

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "detectors/ecal/table_builder.hpp"

namespace fedreco::io {
namespace {

using ecal::Constant;
using Names = std::vector<const char*>;

struct Form {
  std::string_view root;
  Names values;
};

Form form_of(const ecal::ConstantSpec& spec) {
  if (spec.constant == Constant::pedestals)
    return {"EcalPedestals", {"mean_x12", "rms_x12", "mean_x6", "rms_x6", "mean_x1", "rms_x1"}};
  if (spec.constant == Constant::gain_ratios) return {"EcalGainRatios", {"Gain12Over6", "Gain6Over1"}};
  if (spec.constant == Constant::status) return {"EcalChannelStatus", {"ChannelStatusCode"}};
  if (spec.constant == Constant::adc_to_gev) return {"EcalADCToGeVConstant", {"BarrelValue", "EndcapValue"}};
  if (spec.has_times()) return {"EcalLaserAPDPNRatios", {"p1", "p2", "p3"}};
  if (spec.by_crystal && spec.width == 1) return {"EcalFloatCondObjectContainer", {"Value"}};
  return {};
}

bool is_named(pugi::xml_node node, std::string_view name) { return lower_case(node.name()) == lower_case(name); }

std::string_view text_in(pugi::xml_node node, std::string_view child) {
  return node.find_child([&](pugi::xml_node given) { return is_named(given, child); }).child_value();
}

class XmlReader {
 public:
  XmlReader(std::filesystem::path path, std::string_view text, EcalTableBuilder& builder)
      : path_(std::move(path)), text_(text), builder_(builder), form_(form_of(builder.spec())) {}

  void read() {
    pugi::xml_document document;
    const pugi::xml_parse_result result =
        document.load_buffer(text_.data(), text_.size(), pugi::parse_default | pugi::parse_trim_pcdata);
    if (!result) fail(result.offset, fmt::format("bad XML: {}", result.description()));
    const pugi::xml_node root = document.document_element();
    if (!is_named(root, form_.root)) {
      fail(root.offset_debug(),
           fmt::format("<{}> does not hold {}, which {}", root.name(), builder_.spec().meaning,
                       form_.root.empty() ? "have no XML form" : fmt::format("come as <{}>", form_.root)));
    }
    if (!builder_.spec().by_crystal) {
      const std::vector<float> values = values_of(root);
      builder_.set(ecal::Subdetector::barrel, 0, std::span(values).first(1), failing_at(root));
      builder_.set(ecal::Subdetector::endcap, 0, std::span(values).last(1), failing_at(root));
      return;
    }
    for (const pugi::xml_node node : root.children()) {
      if (is_named(node, "cell")) {
        read_cell(node);
      } else if (!is_named(node, "EcalCondHeader")) {
        fail(node.offset_debug(), "only an <EcalCondHeader> and <cell>s belong here");
      }
    }
  }

 private:
  [[noreturn]] void fail(std::ptrdiff_t offset, const std::string& cause) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, static_cast<std::size_t>(offset)), '\n');
    throw InputError(path_, fmt::format("line {}: {}", line, cause));
  }

  [[nodiscard]] Fail failing_at(pugi::xml_node node) const {
    return [this, node](const std::string& cause) { fail(node.offset_debug(), cause); };
  }

  [[nodiscard]] std::vector<float> values_of(pugi::xml_node node) const {
    std::vector<float> values;
    for (const char* name : form_.values) {
      values.push_back(builder_.number(text_in(node, name), name, values.size(), failing_at(node)));
    }
    return values;
  }

  static pugi::xml_attribute attribute(pugi::xml_node cell, std::string_view name) {
    return cell.find_attribute([&](pugi::xml_attribute given) { return lower_case(given.name()) == name; });
  }

  void read_cell(pugi::xml_node cell) {
    if (builder_.spec().has_times() && !text_in(cell, "t1").empty()) {
      for (const char* name : {"t1", "t2", "t3"}) {
        const auto time = parse_number<std::uint64_t>(text_in(cell, name));
        if (!time) fail(cell.offset_debug(), fmt::format("{} is not a time", name));
        builder_.add_time(*time);
      }
      return;
    }
    const auto place = [&](std::string_view name) {
      return static_cast<int>(
          checked_number(trim(attribute(cell, name).value()), name, {-85, 360, true}, failing_at(cell)));
    };
    const int crystal = attribute(cell, "ieta").empty()
                            ? EcalTableBuilder::crystal_at(place("ix"), place("iy"),
                                                           place("zside") == 0 ? 2 : place("zside"), failing_at(cell))
                            : EcalTableBuilder::crystal_at(place("ieta"), place("iphi"), 0, failing_at(cell));
    builder_.set(crystal, values_of(cell), failing_at(cell));
  }

  std::filesystem::path path_;
  std::string_view text_;
  EcalTableBuilder& builder_;
  Form form_;
};

}  // namespace

void read_ecal_xml(const std::filesystem::path& path, std::string_view text, EcalTableBuilder& builder) {
  XmlReader(path, text, builder).read();
}

}  // namespace fedreco::io
