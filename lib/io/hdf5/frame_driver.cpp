#include "io/hdf5/frame_driver.hpp"

#include <hdf5.h>

#include <algorithm>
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
  haddr_t allocated = 0;
  haddr_t written = 0;
};

OpenFrame& self(H5FD_t* file) { return *static_cast<OpenFrame*>(file); }
const OpenFrame& self(const H5FD_t* file) { return *static_cast<const OpenFrame*>(file); }

template <class Action>
herr_t guarded(H5FD_t* file, Action action) {
  Frame& frame = *self(file).frame;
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
  const std::span<std::byte> into(static_cast<std::byte*>(buffer), size);
  std::ranges::fill(into, std::byte{});
  return guarded(file, [&](Frame& frame) { static_cast<void>(frame.file.read(at, into)); });
}

herr_t write_frame(H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t at, std::size_t size,
                   const void* buffer) {
  self(file).written = std::max(self(file).written, at + size);
  return guarded(file, [&](Frame& frame) {
    if (buffer == frame.placeholder.data()) {
      frame.placed_at = at;
    } else {
      frame.file.write(at, {static_cast<const std::byte*>(buffer), size});
    }
  });
}

herr_t truncate_frame(H5FD_t* file, hid_t /*transfer*/, bool /*closing*/) {
  self(file).written = self(file).allocated;
  return guarded(file, [&](Frame& frame) { frame.file.resize(self(file).allocated); });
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
  driver.fapl_size = sizeof(Settings);
  driver.open = open_frame;
  driver.close = [](H5FD_t* file) {
    delete &self(file);
    return herr_t{0};
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return self(file).allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    self(file).allocated = end;
    return herr_t{0};
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return self(file).written; };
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
