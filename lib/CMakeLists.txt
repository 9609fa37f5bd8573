foreach(library core daq fit pixel tracking ecal hcal sim io campaign api)
  add_subdirectory(${library})
endforeach()
