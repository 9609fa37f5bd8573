foreach(library core daq fit pixel tracking ecal sim io campaign)
  add_subdirectory(${library})
endforeach()
