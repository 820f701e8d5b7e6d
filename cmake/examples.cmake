# Writes examples.cpp, which holds the example configs and their tables, by their files' names.
file(GLOB example_files CONFIGURE_DEPENDS configs/*.yaml data/tables/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example_files})
set(entries "")
foreach(file ${example_files})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(REPLACE ../data/tables/ "" text "${text}")
  string(APPEND entries "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/examples.cpp @ONLY CONTENT [[
#include "app/commands.hpp"
std::map<std::string, std::string> dqmc::example_files() { return {@entries@}; } // NOLINT
]])
