# Writes OUTPUT, a source file with the commit of the checkout SOURCE. It runs at every build, and touches the file only
# if the commit has changed.
set(commit "$Format:%h$")  # git archive fills this in.
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+(-dirty)?$")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "plan/build_info.hpp"

const char* fedreco::build_commit() { return "@commit@"; }
]])
