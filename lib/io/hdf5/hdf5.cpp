#include "io/hdf5/hdf5.hpp"

#include <algorithm>

#include "io/file/input_file.hpp"
#include "io/hdf5/calls.hpp"

namespace fedreco::io::h5 {
namespace {

Handle access_list() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Every version of HDF5 must write the 1.10 format: it has checksums on its metadata, and HDF5 1.10 can read it.
  H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  // Many cluster file systems have no locks, and fedreco never reads a file while it is being written.
  H5Pset_file_locking(access, false, true);
#endif
  return access;
}

std::shared_ptr<OpenFile> create_file(const std::filesystem::path& path, OpenFile file, hid_t access) {
  file.handle = file.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "the file");
  return std::make_shared<OpenFile>(std::move(file));
}

}  // namespace

std::unique_lock<std::recursive_mutex> take_turn() {
  static std::recursive_mutex library;
  std::unique_lock turn(library);
  thread_local bool is_quiet = false;
  if (!std::exchange(is_quiet, true)) {
    // HDF5's exit handler crashes on a file whose closing failed, as on a full disk.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  return turn;
}

void start_library() {
  const auto turn = take_turn();
  H5open();
}

Handle& Handle::operator=(Handle&& other) noexcept {
  std::swap(id_, other.id_);
  return *this;
}

Handle::~Handle() {
  if (id_ < 0) return;
  const auto turn = take_turn();
  H5Idec_ref(id_);
}

OpenFile* OpenFile::as_frame() {
  if (twin) return twin.get();
  void* descriptor = nullptr;
  if (H5Pget_driver(Handle(H5Fget_access_plist(handle))) != H5FD_SEC2 ||
      H5Fget_vfd_handle(handle, H5P_DEFAULT, &descriptor) < 0) {
    return nullptr;
  }
  OpenFile file{path, false, std::make_unique<Frame>(PlainFile::duplicate(path, *static_cast<int*>(descriptor))), {}};
  file.frame->size = bytes;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  file.check(file.frame->set_driver(access), "the file");
  file.handle = file.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access), "the file");
  twin = std::make_shared<OpenFile>(std::move(file));
  return twin.get();
}

File File::open(const std::filesystem::path& path) {
  const auto turn = take_turn();
  const InputFile readable(path);
  const Handle access = access_list();
  H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
  OpenFile file{path, false, {}, Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)), readable.size()};
  if (file.handle < 0) {
    const std::string cause = OpenFile::deepest_cause();
    if (cause.starts_with("truncated")) file.fail(fmt::format("the file is truncated at {} bytes", readable.size()));
    if (!readable.starts_with("\x89HDF")) file.fail("this is not an HDF5 file");
    file.fail("the HDF5 file is damaged or truncated: " + cause);
  }
  return File(std::make_shared<OpenFile>(std::move(file)));
}

File File::create(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  const auto turn = take_turn();
  return File(create_file(path, {shown_as, true, {}, {}}, access_list()));
}

File File::create_frame(const std::filesystem::path& path, std::size_t alignment) {
  const auto turn = take_turn();
  OpenFile file{path, true, std::make_unique<Frame>(PlainFile::create(path)), {}};
  const Handle access = access_list();
  file.check(file.frame->set_driver(access), "the file");
  file.check(H5Pset_alignment(access, 1, alignment), "the file");
  return File(create_file(path, std::move(file), access));
}

File File::create_frame_around(const std::filesystem::path& path, std::uint64_t end) {
  const auto turn = take_turn();
  OpenFile file{path, true, std::make_unique<Frame>(PlainFile::open_to_write(path)), {}};
  Frame& frame = *file.frame;
  const Handle access = access_list();
  file.check(frame.set_driver(access), "the file");
  std::shared_ptr<OpenFile> created = create_file(path, std::move(file), access);
  if (frame.allocated > header_bytes) created->fail("this HDF5 library needs more room at the start of the file");
  frame.allocated = end;
  return File(std::move(created));
}

const std::filesystem::path& File::path() const { return file_->path; }

File::Members File::members(const std::string& group) const {
  const auto turn = take_turn();
  const std::string place = "group " + group;
  const Handle handle = file_->own(H5Gopen2(file_->handle, group.c_str(), H5P_DEFAULT), place);
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const auto* link, void* list) {
    return link->type == H5L_TYPE_HARD ? note_name(list, name) : 0;
  };
#if H5_VERSION_GE(1, 12, 0)
  constexpr auto iterate_links = H5Literate2;
#else
  constexpr auto iterate_links = H5Literate;
#endif
  // The names are sorted afterwards. When HDF5 1.10 sorts a damaged list itself, it frees pointers that it never set.
  file_->check(iterate_links(handle, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names), place);
  std::ranges::sort(names);
  Members members;
  for (std::string& name : names) {
    const H5I_type_t kind =
        H5Iget_type(file_->own(H5Oopen(handle, name.c_str(), H5P_DEFAULT), fmt::format("{} in {}", name, place)));
    if (kind == H5I_GROUP)
      members.groups.push_back(std::move(name));
    else if (kind == H5I_DATASET)
      members.datasets.push_back(std::move(name));
  }
  return members;
}

std::vector<std::string> File::groups_with_datasets() const {
  constexpr std::size_t most_groups = 1'000'000;  // Links can form a loop.
  constexpr std::size_t longest_name = 1000;
  std::vector<std::string> found;
  std::vector<std::string> groups = members("/").groups;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::string group = groups[i];
    if (groups.size() > most_groups || group.size() > longest_name) file_->fail("its groups are too many or too deep");
    const Members inside = members(group);
    if (!inside.datasets.empty()) found.push_back(group);
    for (const std::string& name : inside.groups) groups.push_back(fmt::format("{}/{}", group, name));
  }
  std::ranges::sort(found);
  return found;
}

void File::close() {
  const auto turn = take_turn();
  file_->check(H5Fflush(file_->handle, H5F_SCOPE_LOCAL), "the file");
  file_->check(H5Fclose(file_->handle.release()), "the file");
}

}  // namespace fedreco::io::h5
