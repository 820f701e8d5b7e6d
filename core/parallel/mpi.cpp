#include <fmt/format.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "core/base/error.hpp"
#include "core/parallel/transport.hpp"

#ifdef DQMC_MPI
#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <chrono>
#include <thread>
#include <vector>
#endif

namespace dqmc {
namespace {

// MPI is left alone otherwise: starting it without a launcher is slow, and fails on some clusters.
long launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return 1;
}

}  // namespace

#ifdef DQMC_MPI
namespace {

bool running = false;

// Calls body(data, count) on pieces of at most 8 MiB.
template <class T, class Body>
void in_chunks(std::span<T> values, const Body& body) {
  constexpr std::size_t kLongest = (8U << 20U) / sizeof(T);
  for (std::size_t first = 0; first < values.size(); first += kLongest) {
    body(values.data() + first, static_cast<int>(std::min(kLongest, values.size() - first)));
  }
}

// MPI's default error handler ends the job, so no call needs a check.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm ranks) : ranks_(ranks) {
    MPI_Comm_rank(ranks_, &rank_);
    MPI_Comm_size(ranks_, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    // Freeing is collective, so a failing rank must not try.
    if (ranks_ != MPI_COMM_WORLD && std::uncaught_exceptions() == 0) MPI_Comm_free(&ranks_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool reads_device_memory() const override {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }

  std::unique_ptr<Transport> split(int colour) override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(ranks_, colour, rank_, &part);
    return std::make_unique<MpiTransport>(part);
  }
  std::unique_ptr<Transport> split_by_node() override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
    return std::make_unique<MpiTransport>(part);
  }

  void sum_to_first(std::span<double> values) override {
    in_chunks(values, [&](double* data, int count) {
      MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : data, data, count, MPI_DOUBLE, MPI_SUM, 0, ranks_);
    });
  }
  void broadcast(std::span<std::byte> bytes, int root) override {
    in_chunks(bytes,
              [&](std::byte* data, int count) { MPI_Bcast(data, count, MPI_BYTE, root, ranks_); });
  }
  void gather_equal(std::span<const std::byte> own, std::byte* all) override {
    in_chunks(own, [&](const std::byte* data, int count) {
      MPI_Datatype piece = MPI_DATATYPE_NULL;
      MPI_Datatype spaced = MPI_DATATYPE_NULL;
      MPI_Type_contiguous(count, MPI_BYTE, &piece);
      MPI_Type_create_resized(piece, 0, static_cast<MPI_Aint>(own.size()), &spaced);
      MPI_Type_commit(&spaced);
      MPI_Allgather(data, count, MPI_BYTE, all + (data - own.data()), 1, spaced, ranks_);
      MPI_Type_free(&spaced);
      MPI_Type_free(&piece);
    });
  }
  void send(std::span<const std::byte> bytes, int to) override {
    in_chunks(bytes, [&](const std::byte* data, int count) {
      MPI_Send(data, count, MPI_BYTE, to, 0, ranks_);
    });
  }
  void receive(std::span<std::byte> bytes, int from) override {
    in_chunks(bytes, [&](std::byte* data, int count) {
      MPI_Recv(data, count, MPI_BYTE, from, 0, ranks_, MPI_STATUS_IGNORE);
    });
  }
  void shift(int step, std::span<const std::byte> sent, std::byte* received,
             const std::function<void()>& meanwhile) override {
    std::vector<MPI_Request> requests;
    in_chunks(sent, [&](const std::byte* data, int count) {
      MPI_Irecv(received + (data - sent.data()), count, MPI_BYTE, (rank_ + size_ - step) % size_, 0,
                ranks_, &requests.emplace_back());
      MPI_Isend(data, count, MPI_BYTE, (rank_ + size_ + step) % size_, 0, ranks_,
                &requests.emplace_back());
    });
    meanwhile();
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }
  void wait_quietly() override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(ranks_, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

 private:
  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

std::unique_ptr<Transport> start_mpi() {
  if (launched_ranks() <= 1) return nullptr;
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threads);
  running = true;
  auto world = std::make_unique<MpiTransport>(MPI_COMM_WORLD);
  if (world->size() > 1) return world;
  throw InputError(
      fmt::format("{} processes were started, but MPI sees each alone; use the mpirun of {}, or "
                  "srun --mpi=pmix",
                  launched_ranks(), mpi_description()));
}

void finish_mpi() {
  if (std::exchange(running, false)) MPI_Finalize();
}

void abort_mpi(int status) {
  if (running) MPI_Abort(MPI_COMM_WORLD, status);
}

std::string mpi_description() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}
#else
std::unique_ptr<Transport> start_mpi() {
  if (launched_ranks() <= 1) return nullptr;
  throw InputError(fmt::format("{} processes were started, but this dqmc was built without MPI",
                               launched_ranks()));
}
void finish_mpi() {}
void abort_mpi(int /*status*/) {}
std::string mpi_description() { return {}; }
#endif

}  // namespace dqmc
