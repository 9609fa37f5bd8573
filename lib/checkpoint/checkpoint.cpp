#include "checkpoint/checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "checkpoint/draft_file.hpp"
#include "io/file/checksums.hpp"
#include "io/file/input_file.hpp"
#include "io/file/output_file.hpp"
#include "io/text/json.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

constexpr const char* checkpoint_format = "fedreco-checkpoint";
constexpr std::int64_t checkpoint_version = 2;

std::string checksum_of(const std::string& text) { return fmt::format("{:08x}", io::crc32c(bytes_of(text))); }

/// The checkpoint's own files in the folder. An error in reading the folder ends the list.
std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator(); file.increment(error)) {
    const std::string name = file->path().filename();
    if (name.starts_with("part-") || name.starts_with("job.json")) files.push_back(file->path());
  }
  return files;
}

bool has_committed_work(const fs::path& folder) {
  return std::ranges::any_of(own_files(folder), [](const fs::path& file) { return file.extension() == ".index"; });
}

}  // namespace

Checkpoint Checkpoint::of(JobRecord record, const Schema& schema) {
  std::string layout;
  for (const GroupSchema& group : schema) {
    for (const ColumnInfo& column : group.columns) {
      layout += fmt::format("{}/{}:{}:{}:{};", group.name, column.name, static_cast<int>(column.type.kind),
                            column.type.size, column.width);
    }
  }
  return {std::move(record), schema.size(), checksum_of(layout), fs::current_path(), columns_of(schema).size()};
}

std::optional<Checkpoint> Checkpoint::read(const PartNames& names) {
  if (!fs::exists(names.job_json())) return std::nullopt;
  const io::InputFile file(names.job_json());
  try {
    const io::Json json = io::Json::parse(io::as_text(file.read(0, file.size(), "the job")));
    const std::int64_t version = json.at("format_version");
    if (json.at("format") == checkpoint_format && version > checkpoint_version) {
      file.fail(fmt::format("it has {} version {}, and this release reads up to version {}: use a newer fedreco",
                            checkpoint_format, version, checkpoint_version));
    }
    const io::Json& job = json.at("job");
    if (json.at("checksum") != checksum_of(io::to_text(job))) return std::nullopt;
    io::h5::Attributes root;
    for (const auto& item : job.at("attributes").items()) root[item.key()] = item.value().get<std::string>();
    root["results_version"] = job.value("results_version", std::int64_t{1});
    return Checkpoint{JobRecord::of_attributes(root, names.job_json()), job.at("groups"), job.at("layout"),
                      io::path_at(job, "working_folder"), job.value("columns", std::size_t{0})};
  } catch (const io::Json::exception&) {
    return std::nullopt;
  }
}

void Checkpoint::write(const PartNames& names) const {
  io::Json job{{"groups", groups}, {"layout", layout}, {"columns", columns}};
  io::put_path(job, "working_folder", working_folder);
  job["results_version"] = record.results_version;
  for (const auto& [name, value] : record.attributes()) {
    if (const auto* text = std::get_if<std::string>(&value)) job["attributes"][name] = *text;
  }
  const io::Json json{{"format", checkpoint_format},
                      {"format_version", checkpoint_version},
                      {"checksum", checksum_of(io::to_text(job))},
                      {"job", job}};
  io::write_text({names.job_json(), true}, io::to_text(json, 1) + "\n");
}

PartKeys Checkpoint::keys() const {
  std::string job = fmt::format("{}\n{}\n", record.configuration, layout);
  for (const TableRecord& table : record.tables) job += table.name + table.validity.text() + table.content_id;
  const std::uint32_t of_job = io::crc32c(bytes_of(job), static_cast<std::uint32_t>(record.results_version - 1));
  PartKeys keys{groups, {}, columns};
  for (const InputRecord& input : record.inputs) {
    keys.of_inputs.push_back(io::crc32c(bytes_of(input.content_id + input.ids_checksum), of_job));
  }
  return keys;
}

PartIndex Checkpoint::committed(const PartNames& names) const {
  const PartKeys own = keys();
  PartIndex all;
  std::vector<StoredBlock> blocks;
  for (const std::uint64_t part : names.parts()) {
    PartIndex index = read_index(names, part, own);
    std::ranges::move(index.blocks, std::back_inserter(blocks));
    all.drafts.merge(index.drafts);
    all.damaged += index.damaged;
  }
  // An event occurs twice if a rank kept running after its job ended, if a part was missing for a while, or if its
  // block was copied from a draft into a part. In the last case the copy is taken, so that it is made only once.
  std::ranges::stable_sort(blocks, {},
                           [](const StoredBlock& block) { return std::pair(block.key(), !block.placement.empty()); });
  for (StoredBlock& block : blocks) {
    const bool overlaps = !all.blocks.empty() && all.blocks.back().input == block.input &&
                          all.blocks.back().events.end() > block.events.first;
    if (!overlaps && record.inputs[block.input].error.empty()) all.blocks.push_back(std::move(block));
  }
  return all;
}

void Checkpoint::erase_damaged(const PartNames& names, std::uint64_t part, const Schema& schema) const {
  const OutputColumns datasets = columns_of(schema);
  erase_entries(names, part, keys(), [&](const StoredBlock& block) {
    try {
      read_columns(names, datasets, block, [](std::size_t /*column*/, Bytes /*bytes*/) {});
    } catch (const DamagedBlock&) {
      return true;
    }
    return false;
  });
}

PartsFolder::PartsFolder(const fs::path& output) : names_(output), lock_path_(names_.folder / "lock") {
  std::error_code error;
  if (fs::create_directory(names_.folder, error)) io::flush_folder(names_.folder / "..");
  if (error) throw InputError(names_.folder, "cannot make this folder: " + error.message());
  lock_ = ::open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) throw InputError(lock_path_, std::string("cannot make this file: ") + std::strerror(errno));
  // On a file system without locks, the job runs without this guard. If the previous holder has removed the lock file,
  // a lock on that file protects nothing.
  struct stat status {};
  const bool held_by_another = ::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (held_by_another || (::fstat(lock_, &status) == 0 && status.st_nlink == 0)) {
    ::close(lock_);
    throw InputError(output, "another job is writing this output");
  }
}

PartsFolder::~PartsFolder() {
  std::error_code ignored;
  remove_leftovers();
  if (!has_committed_work(names_.folder)) clear();
  fs::remove(lock_path_, ignored);
  ::close(lock_);
  fs::remove(names_.folder, ignored);
}

void PartsFolder::remove_leftovers() const noexcept {
  std::error_code ignored;
  for (const fs::path& file : own_files(names_.folder)) {
    // If the index cannot be examined, it may still exist, so its data are kept.
    const bool lacks_index =
        fs::status(fs::path(file).replace_extension(".index"), ignored).type() == fs::file_type::not_found;
    if (file.extension() == ".tmp" || (file.extension() == ".data" && lacks_index)) fs::remove(file, ignored);
  }
}

void PartsFolder::remove_drafts_except(const std::set<std::uint64_t>& kept) const {
  std::error_code ignored;
  for (const std::uint64_t draft : names_.drafts()) {
    if (kept.contains(draft)) continue;
    fs::remove(names_.release(draft), ignored);
    fs::remove(names_.draft(draft), ignored);
  }
}

void PartsFolder::release_draft(std::uint64_t draft) const noexcept {
  try {
    io::PlainFile::create(names_.release(draft));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next attempt then copies the draft
  }
}

bool PartsFolder::claim_draft(std::uint64_t draft) const {
  std::error_code ignored;
  if (!fs::remove(names_.release(draft), ignored)) return false;
  io::flush_folder(names_.folder);
  return true;
}

void PartsFolder::clear() const noexcept {
  std::error_code ignored;
  for (const fs::path& file : own_files(names_.folder)) {
    if (file != names_.job_json()) fs::remove(file, ignored);
  }
  fs::remove(names_.job_json(), ignored);
}

}  // namespace fedreco
