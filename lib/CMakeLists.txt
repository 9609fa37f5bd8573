# A folder may only use those before it.
foreach(folder core daq fit pixel tracking ecal hcal calo sim io/file io/text io/hdf5 io/store io/foreign detectors engine
               plan checkpoint mpi ledger driver commands api)
  add_subdirectory(${folder})
endforeach()
