foreach(library core daq pixel tracking sim io campaign)
  add_subdirectory(${library})
endforeach()
