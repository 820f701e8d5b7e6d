// What the program needs of MPI. Counts may exceed an int; they travel in bounded chunks.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/base/scalar.hpp"

namespace dqmc {

class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual bool reads_device_memory() const = 0;
  // Ranks keep their order.
  virtual std::unique_ptr<Transport> split(int colour) = 0;
  virtual std::unique_ptr<Transport> split_by_node() = 0;

  virtual void sum_to_first(std::span<double> values) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  virtual void gather_equal(std::span<const std::byte> own, std::byte* all) = 0;
  virtual void send(std::span<const std::byte> bytes, int to) = 0;
  virtual void receive(std::span<std::byte> bytes, int from) = 0;
  // Sends to the rank `step` further round the ring, and receives from the opposite one.
  virtual void shift(int step, std::span<const std::byte> sent, std::byte* received,
                     const std::function<void()>& meanwhile) = 0;
  // A barrier that leaves the core to others.
  virtual void wait_quietly() = 0;
};

// Joins the job if mpirun or srun started the process as one of several; null otherwise.
std::unique_ptr<Transport> start_mpi();
// Once every rank has reached its end.
void finish_mpi();
// Ends the other ranks too, if there are any.
void abort_mpi(int status);
// Empty if the program was built without MPI.
std::string mpi_description();

}  // namespace dqmc
