#include "campaign/folder_import.hpp"

#include "campaign/file_dealer.hpp"
#include "core/input_error.hpp"

namespace fedreco::campaign {

io::ImportTotals import_into_folder(const World& world, const io::ImportOptions& options, const io::Shard& shard) {
  const io::Paths inputs = shard.of(options.inputs);
  const io::Paths outputs = shard.of(io::outputs_in(options.output.path, options.inputs));
  io::ImportOptions one = options;
  const auto choose = [&](std::size_t file) -> const io::ImportOptions& {
    one.inputs = {inputs[file]};
    one.output.path = outputs[file];
    return one;
  };

  io::ImportTotals own;
  std::vector<std::size_t> pending;
  world.share_out(inputs.size(), [&](std::size_t file) {
    if (!options.output.force && io::is_imported(choose(file))) {
      ++own.files_done_before;
      return;
    }
    if (std::filesystem::exists(outputs[file])) choose(file).output.check(one.inputs);
    if (!options.skip_bad_files) io::check_container(inputs[file]);
    pending.push_back(file);
  });
  pending = world.concatenate(pending);
  world.on_first([&] { io::make_folder(options.output.path); });

  world.together([&] {
    FileDealer dealer(world, world.size(), pending.size());
    one.on_event = [&] { dealer.poll(); };
    std::exception_ptr error;
    while (const auto dealt = dealer.next()) {
      try {
        if (!error) own.add(io::import_events(choose(pending[*dealt])));
      } catch (const std::exception&) {
        error = std::current_exception();
        dealer.halt();
      }
    }
    if (error) std::rethrow_exception(error);
  });
  io::ImportTotals all;
  for (const io::ImportTotals& share : world.gather(own)) all.add(share);
  return all;
}

}  // namespace fedreco::campaign
