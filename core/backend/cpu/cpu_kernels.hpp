// How the CPU runs a portable kernel.
#pragma once

#include "core/backend/backend.hpp"
#include "core/backend/cpu/parallel.hpp"
#include "core/backend/cpu/serial_team.hpp"
#include "core/backend/kernel_table.hpp"

namespace dqmc::cpu {

constexpr Index kParallelWork = 512;

template <class Kernel>
struct OnElements {
  static void start(Index count, const void* body) {
    parallel_for(count, count >= kParallelWork, *static_cast<const Kernel*>(body));
  }
};

template <class Kernel>
struct OnTeams {
  static void start(TeamLaunch launch, const void* body, Complex* scratch, Index stride) {
    const bool worthwhile = launch.items > 1 && launch.items * launch.lanes >= kParallelWork / 2;
    parallel_for(launch.items, worthwhile, [&](Index item) {
      (*static_cast<const Kernel*>(body))(SerialTeam{}, item, scratch + stride * thread_number());
    });
  }
};

inline auto& element_kernels() {
  static KernelTable<void(Index, const void*)> table;
  return table;
}

inline auto& team_kernels() {
  static KernelTable<void(TeamLaunch, const void*, Complex*, Index)> table;
  return table;
}

}  // namespace dqmc::cpu
