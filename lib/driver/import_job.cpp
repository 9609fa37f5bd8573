#include "driver/import_job.hpp"

#include "driver/file_scheduler.hpp"
#include "driver/folder_job.hpp"
#include "driver/stop_signal.hpp"
#include "io/file/file_identity.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

/// After a signal any error counts as the stop, since the signal may also have ended the reader of ROOT files.
void stop_if_signalled() {
  if (has_stop_signal) throw std::runtime_error("stopped by a signal");
}

void expect_no_input_among(const io::Paths& outputs, const io::Inputs& inputs) {
  io::expect_no_input_among(outputs, inputs.files);
  io::expect_no_input_among(outputs, inputs.lists);
}

JobManifest manifest_of(const ImportJob& job, const io::Paths& outputs) {
  JobManifest manifest = JobManifest::of(Stage::import, job.inputs.files, outputs, job.output.path);
  const io::Json settings = job.options.settings();
  for (JobManifest::File& file : manifest.files) {
    std::error_code error;
    const std::uint64_t bytes = fs::file_size(file.input, error);
    if (!error) file.import_id = import_id(bytes, settings);
  }
  return manifest;
}

class FolderImport {
 public:
  FolderImport(const World& world, const ImportJob& job)
      : world_(world),
        job_(job),
        all_outputs_(io::outputs_in(job.output.path, job.inputs)),
        inputs_(job.shard.of(job.inputs.files)),
        outputs_(job.shard.of(all_outputs_)),
        failures_(job.output.path),
        folder_job_(world, job.output, outputs_) {}

  ImportSummary run() {
    world_.on_root([&] { expect_no_input_among(all_outputs_, job_.inputs); });
    const auto save_manifest = [&] {
      CampaignFolder(job_.output.path).with(manifest_of(job_, all_outputs_)).save_latest_job();
      io::remove_dead_temporaries(outputs_);
    };
    folder_job_.start([&] { find_pending(); }, save_manifest);
    world_.on_all_ranks([&] { import_pending(); });

    ImportSummary all;
    for (const io::ImportTotals& share : world_.all_gather(own_)) all.totals.add(share);
    all.is_stopped = all.totals.files_written + all.totals.skipped.size() < pending_.size();
    if (!all.is_stopped) folder_job_.finish();
    return all;
  }

 private:
  void find_pending() {
    world_.distribute(inputs_.size(), [&](std::size_t file) {
      const fs::path& output = outputs_[file];
      if (folder_job_.may_reuse(output) && io::is_imported(inputs_[file], output, job_.options)) {
        ++own_.files_done_before;
        return;
      }
      if (!job_.output.force && fs::exists(output)) {
        throw InputError(output, "it exists, but differs from what importing " + inputs_[file].string() +
                                     " would give now. Remove it, or give --force to import all files again");
      }
      if (!job_.options.skip_bad_files) io::check_container(inputs_[file]);
      pending_.push_back(file);
    });
    pending_ = world_.concatenate(pending_);
  }

  void import_pending() {
    FileScheduler scheduler(world_, world_.size(), pending_.size());
    io::ImportOptions options = job_.options;
    options.on_event = [&] {
      scheduler.poll();
      stop_if_signalled();
    };
    std::exception_ptr error;
    while (const auto assigned = scheduler.next()) {
      const std::size_t file = pending_[*assigned];
      const fs::path& output = outputs_[file];
      options.on_failure = [&](const io::MissingFile& lost) { failures_.note(output, {lost.error, lost.sections}); };
      try {
        if (error) continue;
        stop_if_signalled();
        io::make_folder(output.parent_path());
        const io::ImportTotals totals = io::import_events({inputs_[file]}, {output, job_.output.force, true}, options);
        if (totals.skipped.empty()) failures_.forget(output);
        own_.add(totals);
      } catch (const std::exception&) {
        if (!has_stop_signal) error = std::current_exception();
        scheduler.halt();
      }
    }
    if (error) std::rethrow_exception(error);
  }

  const World& world_;
  const ImportJob& job_;
  io::Paths all_outputs_;
  io::Paths inputs_;
  io::Paths outputs_;
  FailureNotes failures_;
  FolderJob folder_job_;
  std::vector<std::size_t> pending_;
  io::ImportTotals own_;
};

}  // namespace

ImportSummary import_into_file(const ImportJob& job) {
  expect_no_input_among({job.output.path}, job.inputs);
  io::Lineage lineage;
  for (const fs::path& path : job.shard.rest_of(job.inputs.files)) {
    lineage.add_missing(io::key_of(path),
                        {io::location_of(path), io::MissingFile::Cause::other_shard, io::Sections::named_by(path)});
  }
  io::ImportOptions options = job.options;
  options.on_event = stop_if_signalled;
  try {
    return {io::import_events(job.shard.of(job.inputs.files), job.output, options, std::move(lineage))};
  } catch (const std::exception&) {
    if (!has_stop_signal) throw;
    return {{}, true};
  }
}

ImportSummary import_into_folder(const World& world, const ImportJob& job) { return FolderImport(world, job).run(); }

}  // namespace fedreco
