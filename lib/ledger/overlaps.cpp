#include "ledger/overlaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace fedreco {
namespace {

/// Both arguments describe the same input, in different outputs.
bool share_events(const InputStatus& one, const InputStatus& other) {
  const bool is_same_file = !one.sections.is_known() || !other.sections.is_known() || one.sections == other.sections;
  const bool have_events = one.done + one.given_up > 0 && other.done + other.given_up > 0;
  return is_same_file && have_events &&
         (one.started_sections.may_overlap(other.started_sections) || one.started_sections == other.started_sections);
}

}  // namespace

std::vector<std::string> exclude_overlaps(std::vector<OutputStatus>& outputs) {
  std::vector<std::size_t> order(outputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t i) { return std::pair(!outputs[i].is_in_campaign, outputs[i].inputs.size()); });
  std::multimap<std::string, const InputStatus*> counted;    // By identity.
  std::map<std::string, const InputStatus*> pending_by_key;  // The inputs of expected outputs that are not finished.
  const auto find_same = [&](const InputStatus& input, bool is_in_campaign) -> const InputStatus* {
    if (!is_in_campaign && input.done > 0 && pending_by_key.contains(input.key)) return pending_by_key[input.key];
    const auto [first, end] = counted.equal_range(input.identity);
    const auto same = std::find_if(first, end, [&](const auto& other) { return share_events(input, *other.second); });
    return same == end ? nullptr : same->second;
  };
  std::vector<std::string> reasons;
  std::vector<bool> is_excluded(outputs.size());
  for (const std::size_t i : order) {
    const OutputStatus& output = outputs[i];
    for (auto input = output.inputs.begin(); input != output.inputs.end() && !is_excluded[i]; ++input) {
      const InputStatus* same = find_same(*input, output.is_in_campaign);
      if (same == nullptr) continue;
      is_excluded[i] = true;
      reasons.push_back(fmt::format("{} holds events of the input {} that also belong to {}", output.path.string(),
                                    input->path.string(), same->output.string()));
    }
    for (const InputStatus& input : is_excluded[i] ? std::span<const InputStatus>() : output.inputs) {
      if (!input.identity.empty()) counted.emplace(input.identity, &input);
      if (output.is_in_campaign && !output.is_finished) pending_by_key.emplace(input.key, &input);
    }
  }
  std::vector<OutputStatus> kept;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!is_excluded[i]) kept.push_back(std::move(outputs[i]));
  }
  outputs = std::move(kept);
  return reasons;
}

}  // namespace fedreco
