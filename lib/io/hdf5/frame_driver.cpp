#include "io/hdf5/frame_driver.hpp"

#include <hdf5.h>

#include <algorithm>
#include <array>
#include <limits>

// HDF5 1.14 has the driver interface in a header of its own, and wants a version and a number for each driver.
#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

namespace fedreco::io::h5 {
namespace {

struct Settings {
  Frame* frame;
};

struct OpenFrame : H5FD_t {
  Frame* frame = nullptr;
};

Frame& frame_of(const H5FD_t* file) { return *static_cast<const OpenFrame*>(file)->frame; }

template <class Action>
herr_t guarded(H5FD_t* file, Action action) {
  Frame& frame = frame_of(file);
  try {
    if (!frame.failure) action(frame);
  } catch (const std::exception&) {
    frame.failure = std::current_exception();
  }
  return 0;
}

H5FD_t* open_frame(const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*largest*/) {
  auto* file = new OpenFrame{};  // NOLINT(bugprone-unhandled-exception-at-new)
  file->frame = static_cast<const Settings*>(H5Pget_driver_info(access))->frame;
  return file;
}

herr_t read_frame(H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t at, std::size_t size, void* buffer) {
  if (buffer == frame_of(file).placeholder.data()) {
    frame_of(file).placed_at = at;
    return 0;
  }
  const std::span<std::byte> into(static_cast<std::byte*>(buffer), size);
  std::ranges::fill(into, std::byte{});
  return guarded(file, [&](Frame& frame) { static_cast<void>(frame.file.read(at, into)); });
}

herr_t write_frame(H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t at, std::size_t size,
                   const void* buffer) {
  frame_of(file).size = std::max<std::uint64_t>(frame_of(file).size, at + size);
  return guarded(file, [&](Frame& frame) {
    if (buffer == frame.placeholder.data()) {
      frame.placed_at = at;
    } else {
      frame.file.write(at, {static_cast<const std::byte*>(buffer), size});
    }
  });
}

herr_t truncate_frame(H5FD_t* file, hid_t /*transfer*/, bool /*closing*/) {
  return guarded(file, [&](Frame& frame) { frame.file.resize(frame.size = frame.allocated); });
}

haddr_t allocate_in_frame(H5FD_t* file, H5FD_mem_t type, hid_t /*transfer*/, hsize_t size) {
  Frame& frame = frame_of(file);
  if (type != H5FD_MEM_DRAW || !frame.next_chunk_at) return std::exchange(frame.allocated, frame.allocated + size);
  const std::uint64_t address = *frame.next_chunk_at;
  frame.next_chunk_at.reset();
  return address;
}

hid_t register_driver() {
  static H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 300;  // HDF5 reserves the numbers 256 to 511 for private use.
#endif
  driver.name = "fedreco_frame";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  // Room that HDF5 has freed among its metadata must not be given to a chunk.
  constexpr std::array<H5FD_mem_t, H5FD_MEM_NTYPES> free_lists H5FD_FLMAP_DICHOTOMY;
  std::ranges::copy(free_lists, driver.fl_map);
  driver.fapl_size = sizeof(Settings);
  driver.open = open_frame;
  driver.close = [](H5FD_t* file) {
    delete static_cast<OpenFrame*>(file);
    return herr_t{0};
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return frame_of(file).allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    frame_of(file).allocated = end;
    return herr_t{0};
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return frame_of(file).size; };
  driver.alloc = allocate_in_frame;
  driver.read = read_frame;
  driver.write = write_frame;
  driver.truncate = truncate_frame;
  return H5FDregister(&driver);
}

}  // namespace

int Frame::set_driver(std::int64_t access_list) {
  static const hid_t driver = register_driver();
  const Settings settings{this};
  return H5Pset_driver(access_list, driver, &settings);
}

}  // namespace fedreco::io::h5
