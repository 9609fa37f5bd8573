#include "io/store/conditions.hpp"

#include <mutex>
#include <set>

#include "core/lists.hpp"
#include "io/file/checksums.hpp"

namespace fedreco::io {
namespace {

const ConditionsEntry::Summary& summary_of(const ConditionsEntry& entry) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!entry.known_summary) {
    const Table table = entry.load();
    ConditionsEntry::Summary summary{content_id_of(table), {}};
    for (const Table::Column& column : table.columns()) summary.columns.push_back(column.info.name);
    entry.known_summary = std::make_shared<const ConditionsEntry::Summary>(std::move(summary));
  }
  return *entry.known_summary;
}

}  // namespace

std::string content_id_of(const Table& table) {
  ContentId id;
  for (const Table::Column& column : table.columns()) id.add(column.info.name, column.bytes);
  return id.text();
}

const std::string& ConditionsEntry::content_id() const { return summary_of(*this).content_id; }

bool ConditionsEntry::has_column(std::string_view column) const { return contains(summary_of(*this).columns, column); }

ConditionsEntry ConditionsEntry::of_table(std::string name, Table table, std::string source, bool builtin) {
  std::string place = source;
  const auto shared = std::make_shared<const Table>(std::move(table));
  return {std::move(name), {}, std::move(source), builtin, [shared] { return *shared; }, std::move(place)};
}

const ConditionsEntry* Conditions::holding_at(std::string_view name, RunLumi at, std::uint64_t time) const {
  const auto index = indexes_.find(name);
  const std::optional<std::size_t> entry = index == indexes_.end() ? std::nullopt : index->second.at(at, time);
  return entry ? &entries_[*entry] : nullptr;
}

std::vector<const ConditionsEntry*> Conditions::visible() const {
  std::set<const ConditionsEntry*> found;
  for (const auto& [name, index] : indexes_) {
    for (const ValidityIndex::Piece& piece : index.pieces({})) {
      if (piece.entry) found.insert(&entries_[*piece.entry]);
    }
  }
  return {found.begin(), found.end()};
}

void Conditions::add(ConditionsEntry entry, const Validity& range) {
  ValidityIndex& index = indexes_[entry.name];
  const std::optional<Validity> common = entry.validity.overlap(range);
  if (!common) return;
  entry.validity = *common;
  index.add(entry.validity, entries_.size());
  entries_.push_back(std::move(entry));
}

void Conditions::patch(std::string_view name, const Validity& range,
                       const std::function<std::vector<ConditionsEntry>(const ConditionsEntry*)>& patched) {
  for (const auto& [validity, earlier] : indexes_[std::string(name)].pieces(range)) {
    for (ConditionsEntry& entry : patched(earlier ? &entries_[*earlier] : nullptr)) add(std::move(entry), validity);
  }
}

}  // namespace fedreco::io
