foreach(library core daq fit pixel tracking ecal hcal sim io campaign)
  add_subdirectory(${library})
endforeach()
