#pragma once

#include <map>
#include <optional>

#include "io/file/checksums.hpp"
#include "io/file/output_file.hpp"
#include "io/hdf5/hdf5.hpp"

namespace fedreco::io {

inline const ColumnInfo offsets_column{"offsets", "", ValueType::of<std::int64_t>()};

/// The attributes of a collection's group: an error collection names its types.
h5::Attributes collection_attributes(const std::string& name);

/// Appends collections to a raw or output file, range after range of events, in bounded memory.
class EventFileWriter {
 public:
  /// The file is made when the first chunk is full, so a small input that turns out bad costs the file system nothing.
  EventFileWriter(Destination destination, int deflate_level);

  /// A collection must have the same columns in every call. Appending one with no events only declares its columns.
  void append(const CollectionBytes& collection);
  /// Completes the file, and gives it its name.
  void publish(const h5::Attributes& root);

  /// Everything that is appended after this call is also added to `id`.
  void identify_in(ContentId& id) { id_ = &id; }

  /// `take_back` removes what was appended since the last `mark`. No new collection may be added between them.
  void mark();
  void take_back();

 private:
  /// Rows wait until they fill a chunk. A column that never fills one gets a chunk of its own size.
  struct Column {
    ColumnInfo info;
    std::vector<std::byte> waiting;
    std::optional<h5::Dataset> dataset;
    std::vector<std::byte> waiting_at_mark{};
    std::size_t stored_at_mark = 0;
  };
  struct Group {
    std::map<std::string, Column> columns;
    std::int64_t rows = 0;
    std::int64_t rows_at_mark = 0;
  };

  void append_rows(const std::string& group, const ColumnBytes& rows);
  h5::File& file();

  Destination destination_;
  std::unique_ptr<PendingFile> pending_;
  std::optional<h5::File> file_;
  int deflate_level_;
  ContentId* id_ = nullptr;
  ContentId id_at_mark_;
  std::map<std::string, Group> groups_;
};

}  // namespace fedreco::io
