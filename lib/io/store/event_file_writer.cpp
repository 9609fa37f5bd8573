#include "io/store/event_file_writer.hpp"

#include <fmt/format.h>

#include "core/error_record.hpp"

namespace fedreco::io {

h5::Attributes collection_attributes(const std::string& name) {
  if (!name.ends_with("/errors")) return {};
  std::vector<std::string> pairs;
  for (const auto& [type, text] : error_type_names)
    pairs.push_back(fmt::format(R"("{}": "{}")", static_cast<int>(type), text));
  return {{"type_names", fmt::format("{{{}}}", fmt::join(pairs, ", "))}};
}

EventFileWriter::EventFileWriter(Destination destination, int deflate_level)
    : destination_(std::move(destination)), deflate_level_(deflate_level) {
  destination_.check();
}

h5::File& EventFileWriter::file() {
  if (!file_) {
    pending_ = std::make_unique<PendingFile>(destination_);
    file_ = h5::File::create(pending_->temporary(), destination_.path);
  }
  return *file_;
}

void EventFileWriter::append(const CollectionBytes& collection) {
  const bool is_new = !groups_.contains(collection.name);
  Group& group = groups_[collection.name];
  if (!collection.offsets.empty()) {
    std::vector<std::int64_t> ends(collection.offsets.begin() + (is_new ? 0 : 1), collection.offsets.end());
    for (std::int64_t& end : ends) end += group.rows;
    group.rows += collection.offsets.back();
    append_rows(collection.name, {offsets_column, bytes_of(ends)});
  }
  for (const ColumnBytes& column : collection.columns) append_rows(collection.name, column);
}

void EventFileWriter::append_rows(const std::string& group, const ColumnBytes& rows) {
  if (id_ != nullptr) id_->add(group + "/" + rows.info.name, rows.bytes);
  Column& column = groups_[group].columns.try_emplace(rows.info.name, Column{rows.info, {}, {}}).first->second;
  const std::size_t chunk = h5::chunk_rows(rows.info) * rows.info.row_bytes();
  for (Bytes left = rows.bytes; !left.empty();) {
    const std::size_t taken = std::min(left.size(), chunk - column.waiting.size());
    append_bytes(column.waiting, left.first(taken));
    left = left.subspan(taken);
    if (column.waiting.size() < chunk) break;
    if (!column.dataset) column.dataset = file().create_dataset(group, column.info, 0, {deflate_level_, true});
    column.dataset->append(column.waiting);
    column.waiting.clear();
  }
}

void EventFileWriter::mark() {
  if (id_ != nullptr) id_at_mark_ = *id_;
  for (auto& [group, content] : groups_) {
    content.rows_at_mark = content.rows;
    for (auto& [name, column] : content.columns) {
      column.waiting_at_mark = column.waiting;
      column.stored_at_mark = column.dataset ? column.dataset->rows() : 0;
    }
  }
}

void EventFileWriter::take_back() {
  if (id_ != nullptr) *id_ = id_at_mark_;
  for (auto& [group, content] : groups_) {
    content.rows = content.rows_at_mark;
    for (auto& [name, column] : content.columns) {
      column.waiting = column.waiting_at_mark;
      if (column.dataset) column.dataset->resize(column.stored_at_mark);
    }
  }
}

void EventFileWriter::publish(const h5::Attributes& root) {
  for (auto& [group, content] : groups_) {
    for (auto& [name, column] : content.columns) {
      if (column.dataset) {
        column.dataset->append(column.waiting);
      } else {
        const std::size_t rows = column.waiting.size() / column.info.row_bytes();
        file().create_dataset(group, column.info, rows, {deflate_level_, false}).write(0, column.waiting);
      }
    }
    file().set_attributes(group, collection_attributes(group));
  }
  groups_.clear();
  file().set_attributes("/", root);
  file().close();
  pending_->publish();
}

}  // namespace fedreco::io
