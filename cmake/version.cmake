# Writes OUTPUT, a source file with VERSION and the commit, unless it holds them already.
set(commit "$Format:%h$") # git archive fills this in
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/../.git)
  execute_process(COMMAND git describe --always --dirty --exclude=* OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "core/base/version.hpp"
const char* const dqmc::kProgramVersion = "@VERSION@";
const char* const dqmc::kCommit = "@commit@";
]] @ONLY)
