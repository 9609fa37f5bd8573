#include "ledger/account.hpp"

namespace fedreco {

InputAccount InputAccount::of(const std::string& key, const io::MissingFile& file) {
  const bool has_failed = file.cause == io::MissingFile::Cause::failed;
  InputAccount input{file.path, {}, key, has_failed ? State::failed : State::pending, file.error};
  (has_failed ? input.failed : input.pending) = file.events;
  input.sections = input.unfinished = file.sections;
  return input;
}

io::MissingFile InputAccount::as_missing() const {
  using Cause = io::MissingFile::Cause;
  const Cause cause = state == State::done ? Cause::not_given : state == State::failed ? Cause::failed : Cause::pending;
  return {path, cause, sections, done + pending + failed, error};
}

}  // namespace fedreco
