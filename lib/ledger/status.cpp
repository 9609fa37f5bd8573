#include "ledger/status.hpp"

namespace fedreco {

InputStatus InputStatus::of(const std::string& key, const io::MissingFile& file) {
  const bool has_failed = file.cause == io::MissingFile::Cause::failed;
  InputStatus input{file.path, {}, key, has_failed ? State::failed : State::pending, file.error};
  (has_failed ? input.failed : input.pending) = file.events;
  input.sections = input.unfinished_sections = file.sections;
  return input;
}

io::MissingFile InputStatus::as_missing() const {
  using Cause = io::MissingFile::Cause;
  const Cause cause = state == State::done ? Cause::not_given : state == State::failed ? Cause::failed : Cause::pending;
  return {path, cause, sections, done + pending + failed, error};
}

}  // namespace fedreco
