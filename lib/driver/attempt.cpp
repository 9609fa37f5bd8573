#include "driver/attempt.hpp"

#include "driver/progress.hpp"
#include "driver/stop_signal.hpp"
#include "mpi/mailbox.hpp"

namespace fedreco {
namespace {

/// The coordinator's end of the mail.
class Desk {
 public:
  Desk(const World& world, const Lead& lead, Mailbox& orders, Mailbox& reports)
      : lead_(lead), orders_(orders), reports_(reports), ranks_(world.size()), ranks_at_work_(world.size()) {
    if (lead.shows_progress) progress_.emplace(lead.coordinator.events(), lead.coordinator.events_done());
  }

  /// Returns whether anything came.
  bool serve() {
    bool has_mail = false;
    while (const auto letter = reports_.receive()) {
      has_mail = true;
      auto report = unpacked<Report>(letter->packet);
      if (report.is_last) --ranks_at_work_;
      has_signal_ = has_signal_ || report.has_signal;
      if (report.has_trouble) end();
      unless_ended([&] { lead_.coordinator.take(letter->rank, std::move(report)); });
    }
    const Interruption interruption = lead_.interruption();
    unless_ended([&] {
      if (progress_) progress_->update(lead_.coordinator.events_done());
      if (lead_.coordinator.yields_to(has_signal_ ? Interruption::signal : interruption)) end();
    });
    unless_ended([&] {
      for (const auto& [rank, order] : lead_.coordinator.orders()) orders_.send(rank, packed(order));
      if (lead_.coordinator.is_finished()) end();
    });
    return has_mail;
  }

  [[nodiscard]] bool all_have_stopped() const { return ranks_at_work_ == 0; }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void unless_ended(const std::function<void()>& action) {
    try {
      if (!has_ended_) action();
    } catch (const std::exception&) {
      error_ = std::current_exception();
      end();
    }
  }

  void end() {
    if (std::exchange(has_ended_, true)) return;
    for (int rank = 0; rank < ranks_; ++rank) orders_.send(rank, packed(Order{{}, {}, true}));
  }

  const Lead& lead_;
  Mailbox& orders_;
  Mailbox& reports_;
  std::optional<Progress> progress_;
  int ranks_;
  int ranks_at_work_;
  bool has_signal_ = false;
  bool has_ended_ = false;
  std::exception_ptr error_;
};

}  // namespace

void work_until_the_end(const World& world, Crew& crew, const Lead* lead) {
  Mailbox orders(world, Mailbox::Kind::orders);
  Mailbox reports(world, Mailbox::Kind::reports);
  std::optional<Desk> desk;
  if (lead != nullptr) desk.emplace(world, *lead, orders, reports);

  bool is_at_work = true;
  bool told_of_signal = false;
  for (Backoff backoff; is_at_work || (desk && !desk->all_have_stopped());) {
    std::optional<Report> report = crew.collect();
    if (has_stop_signal && !std::exchange(told_of_signal, true))
      (report ? *report : report.emplace()).has_signal = true;
    if (report && is_at_work) reports.send(0, packed(*report));
    bool is_busy = (desk && desk->serve()) || report;
    while (const auto letter = orders.receive()) {
      is_busy = true;
      auto order = unpacked<Order>(letter->packet);
      if (order.is_last) {
        is_at_work = false;
        Report last;
        last.is_last = true;
        reports.send(0, packed(last));
      }
      crew.give(std::move(order));
    }
    if (is_busy) backoff = {};
    crew.sleep(backoff.next());
  }
  crew.dismiss();
  if (desk) desk->rethrow();
}

}  // namespace fedreco
