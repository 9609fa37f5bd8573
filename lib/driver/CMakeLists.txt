fedreco_library(LIGHT USES ledger mpi
  SOURCES block_reader.cpp block_scheduler.cpp earlier_work.cpp file_run.cpp file_scheduler.cpp folder_job.cpp
          folder_run.cpp import_job.cpp input_checksum.cpp make_output.cpp message_loop.cpp outbox.cpp progress.cpp
          resume.cpp run.cpp run_manifest.cpp stream.cpp worker.cpp
          output/assembly_scheduler.cpp output/block_writer.cpp output/chunk_writer.cpp output/draft_scheduler.cpp
          output/output_scheduler.cpp
  PRIVATE Threads::Threads)
