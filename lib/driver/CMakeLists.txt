fedreco_library(LIGHT USES ledger mpi
  SOURCES message_loop.cpp block_reader.cpp block_scheduler.cpp worker.cpp earlier_work.cpp file_scheduler.cpp folder_run.cpp
          import_job.cpp input_checksum.cpp make_output.cpp progress.cpp run.cpp stream.cpp
  PRIVATE Threads::Threads)
