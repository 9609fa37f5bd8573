fedreco_library(LIGHT USES ledger mpi
  SOURCES attempt.cpp block_reader.cpp coordinator.cpp crew.cpp earlier_work.cpp file_dealer.cpp folder_run.cpp
          import_job.cpp input_checksum.cpp output_job.cpp progress.cpp run.cpp stream.cpp
  PRIVATE Threads::Threads)
