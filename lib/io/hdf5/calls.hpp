#pragma once

// What the files behind io/hdf5/hdf5.hpp need in order to call HDF5.

#include <fmt/format.h>
#include <hdf5.h>

#include <mutex>

#include "core/input_error.hpp"
#include "io/hdf5/frame_driver.hpp"
#include "io/hdf5/hdf5.hpp"

namespace fedreco::io::h5 {

static_assert(std::is_same_v<hid_t, std::int64_t>);

struct OpenFile {
  std::filesystem::path path;
  bool writing = false;
  std::unique_ptr<Frame> frame;
  Handle handle;
  std::uint64_t bytes = 0;  ///< The file's size, if it is open for reading.
  /// The same file as a frame, in which the addresses of chunks are looked up. See `as_frame`.
  std::shared_ptr<OpenFile> twin{};

  /// Opens the twin if that has not been done. Returns null if HDF5 does not read this file as one plain file.
  OpenFile* as_frame();

  [[noreturn]] void fail(const std::string& cause) const {
    if (writing) throw std::runtime_error(fmt::format("{}: {}", path.string(), cause));
    throw InputError(path, cause);
  }

  template <class Result>
  Result check(Result result, std::string_view place) const {  // NOLINT(modernize-use-nodiscard)
    if (frame && frame->failure) std::rethrow_exception(frame->failure);
    if (result < 0) fail(fmt::format("cannot {} {}: {}", writing ? "write" : "read", place, deepest_cause()));
    return result;
  }

  [[nodiscard]] Handle own(hid_t id, std::string_view place) const {
    Handle owned(id);
    check(id, place);
    return owned;
  }

  static std::string deepest_cause() {
    std::string cause;
    const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) {
      if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
      return herr_t{0};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
    // For a failed system call, HDF5 also lists the call's arguments. Only the system's message is kept.
    constexpr std::string_view label = "error message = '";
    if (const std::size_t at = cause.find(label); at != std::string::npos) {
      cause.erase(0, at + label.size());
      return cause.substr(0, cause.find('\''));
    }
    return cause.empty() ? "no cause given" : cause;
  }
};

/// Locks HDF5 for the calling thread. Most builds of HDF5 are not thread-safe.
[[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn();

void write_attribute(const OpenFile& file, const std::string& object, const std::string& name, const Attribute& value);

/// A callback for HDF5's iterators. `names` points to a vector of strings.
inline herr_t note_name(void* names, const char* name) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace fedreco::io::h5
