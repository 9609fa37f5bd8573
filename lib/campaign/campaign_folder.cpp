#include "campaign/campaign_folder.hpp"

#include <fmt/format.h>

#include "io/checksums.hpp"
#include "io/input_file.hpp"
#include "io/json.hpp"

namespace fedreco::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t list_version = 1;

std::string read_text(const fs::path& path) {
  const io::InputFile file(path);
  return std::string(io::as_text(file.read(0, file.size(), "its text")));
}

}  // namespace

void CampaignFolder::expect(const io::Paths& inputs, const io::Paths& outputs,
                            const std::optional<io::LumiMask>& mask) const {
  io::make_folder(folder_);
  io::make_folder(records_);
  io::Json list{{"format", "fedreco-campaign"},
                {"format_version", list_version},
                {"lumi_mask", mask ? mask->to_json() : ""},
                {"files", io::Json::array()}};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    list["files"].push_back({{"input", fs::absolute(inputs[i]).string()}, {"output", outputs[i].filename().string()}});
  }
  const std::string text = io::to_text(list, 1) + "\n";
  io::ContentId id;
  id.add("list", bytes_of(text));
  io::write_text({records_ / fmt::format("inputs-{}.json", id.text()), true}, text);
}

std::map<fs::path, CampaignFolder::Expected> CampaignFolder::expected() const {
  if (!fs::exists(records_)) return {};
  std::multimap<fs::file_time_type, fs::path> lists;
  for (const fs::directory_entry& file : fs::directory_iterator(records_)) {
    if (file.path().extension() == ".json") lists.emplace(file.last_write_time(), file.path());
  }
  std::map<fs::path, Expected> found;
  for (const auto& [time, path] : lists) {
    try {
      const io::Json list = io::Json::parse(read_text(path));
      if (list.at("format_version") > list_version)
        throw InputError(path, "a later release wrote it: use a newer fedreco");
      const std::string text = list.at("lumi_mask");
      const auto mask = text.empty() ? nullptr : std::make_shared<const io::LumiMask>(io::LumiMask::parse(text));
      for (const io::Json& file : list.at("files")) {
        found[folder_ / file.at("output").get<std::string>()] = {file.at("input").get<std::string>(), mask};
      }
    } catch (const io::Json::exception&) {
      throw InputError(path, "this list of inputs is damaged: run its job again, which writes it anew");
    }
  }
  return found;
}

std::set<fs::path> CampaignFolder::known_outputs() const {
  std::set<fs::path> outputs;
  for (const auto& [output, input] : expected()) outputs.insert(output);
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    if (file.path().extension() == ".parts") outputs.insert(fs::path(file.path()).replace_extension());
  }
  return outputs;
}

fs::path CampaignFolder::failure_file(const fs::path& output) const {
  return records_ / (output.filename().string() + ".failed");
}

void CampaignFolder::note_failure(const fs::path& output, const std::string& cause) const {
  io::write_text({failure_file(output), true}, cause);
}

void CampaignFolder::forget_failure(const fs::path& output) const { fs::remove(failure_file(output)); }

std::string CampaignFolder::failure(const fs::path& output) const {
  return fs::exists(failure_file(output)) ? read_text(failure_file(output)) : "";
}

fs::path CampaignFolder::replacing_file(const io::Paths& outputs) const {
  io::ContentId id;
  for (const fs::path& output : outputs) id.add(output.filename(), {});
  return records_ / ("replacing-" + id.text());
}

fs::file_time_type CampaignFolder::begin_replacing(const io::Paths& outputs) const {
  const fs::path marker = replacing_file(outputs);
  if (!fs::exists(marker)) io::write_text({marker, true}, "");
  return fs::last_write_time(marker);
}

void CampaignFolder::end_replacing(const io::Paths& outputs) const { fs::remove(replacing_file(outputs)); }

}  // namespace fedreco::campaign
