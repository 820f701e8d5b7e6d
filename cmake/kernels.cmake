# Writes a source file for each kernel_list.hpp under core/, which enters its kernels in the tables of
# one back end. Nothing refers to those files, so they must be linked as objects.
function(dqmc_kernel_sources back_end launchers extension result)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       ${PROJECT_SOURCE_DIR}/core/kernel_list.hpp)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set(source ${PROJECT_BINARY_DIR}/kernels/${back_end}_${folder}.${extension})
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@list@"
#include "@launchers@"

namespace dqmc::@back_end@ {

extern const bool kHas_@folder@ = // NOLINT
    element_kernels().enter<OnElements>(@folder@_kernels::ElementKernels{}) &&
    team_kernels().enter<OnTeams>(@folder@_kernels::TeamKernels{});

}
]])
    list(APPEND sources ${source})
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
