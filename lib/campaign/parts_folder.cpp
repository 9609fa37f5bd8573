#include "campaign/parts_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/input_error.hpp"

namespace fedreco::campaign {

namespace fs = std::filesystem;

PartsFolder::PartsFolder(const fs::path& output) : folder_(PartNames(output).folder), lock_path_(folder_ / "lock") {
  std::error_code error;
  fs::create_directory(folder_, error);
  if (error) throw InputError(folder_, "cannot make this folder: " + error.message());
  lock_ = ::open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) throw InputError(lock_path_, std::string("cannot make this file: ") + std::strerror(errno));
  // A file system without locks goes unguarded. A lock on a file that its last holder removed guards nothing.
  struct stat status {};
  const bool held_by_another = ::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (held_by_another || (::fstat(lock_, &status) == 0 && status.st_nlink == 0)) {
    ::close(lock_);
    throw InputError(output, "another job is writing this output");
  }
  remove_parts();
}

PartsFolder::~PartsFolder() {
  remove_parts();
  std::error_code ignored;
  fs::remove(lock_path_, ignored);
  ::close(lock_);
  fs::remove(folder_, ignored);
}

void PartsFolder::remove_parts() const noexcept {
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator file(folder_, error); !error && file != fs::directory_iterator(); file.increment(error)) {
    if (file->path().filename().native().starts_with("part-")) fs::remove(file->path(), ignored);
  }
}

}  // namespace fedreco::campaign
