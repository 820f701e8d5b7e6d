find_package(Catch2 REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(dqmc_tests ${test_sources})
target_link_libraries(dqmc_tests PRIVATE dqmc_cpu dqmc_gpu Catch2::Catch2)

set_target_properties(dqmc_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0) # Catch2 2 is slow to optimize

function(dqmc_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

foreach(tag host lattice stats parity solver svd inverse green hmc forces local bridge ensemble measure models)
  dqmc_test(cpu.${tag} dqmc_tests [${tag}])
endforeach()
foreach(tag parity solver svd inverse green hmc forces local bridge ensemble measure models against_cpu)
  dqmc_test(gpu.${tag} dqmc_tests --device gpu [${tag}])
endforeach()
foreach(device cpu gpu)
  set(pytest ${Python3_EXECUTABLE} -m pytest tests/commands -q -p no:cacheprovider
             --dqmc=$<TARGET_FILE:dqmc> --device=${device} -n auto --maxprocesses 8)
  dqmc_test(${device}.commands ${pytest} -m "not long")
  dqmc_test(${device}.long ${pytest} -m long)
  dqmc_test(${device}.tails dqmc_tests --device ${device} [tails])
  set_tests_properties(${device}.long ${device}.tails PROPERTIES LABELS long TIMEOUT 7200)
endforeach()
