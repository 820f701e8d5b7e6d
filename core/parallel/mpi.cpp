#include <fmt/format.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "core/base/error.hpp"
#include "core/parallel/transport.hpp"

#ifdef DQMC_MPI
#include <mpi.h>

#include <chrono>
#include <thread>
#include <vector>
#endif

namespace dqmc {
namespace {

std::optional<long> number_in_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return std::nullopt;
}

bool is_set_to(const char* name, std::string_view word) {
  const char* value = std::getenv(name);
  return value != nullptr && value == word;
}

std::optional<long> launcher_rank() {
  if (is_set_to("DQMC_MPI", "off")) return std::nullopt;
  return number_in_environment(
      {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID", "PALS_RANKID"});
}

// Empty if there is a launcher that does not say; PMIx gives the rank alone.
std::optional<long> launched_ranks() {
  if (is_set_to("DQMC_MPI", "off")) return 1;
  const auto size =
      number_in_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  return size || launcher_rank() ? size : 1;
}

bool is_one_of_several() {
  return launched_ranks().value_or(0) > 1 || launcher_rank().value_or(0) != 0;
}

[[noreturn]] void refuse_lone_ranks(const std::string& cause) {
  throw InputError(fmt::format(
      "several processes were started, but {}. If each is meant to work alone, set DQMC_MPI=off.",
      cause));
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
  // MPI's own answer is no guide: Open MPI says yes even over a network library without CUDA.
  [[nodiscard]] bool reads_device_memory() const override {
    return is_set_to("DQMC_MPI_BUFFERS", "device");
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

// MPI is left alone without a launcher: starting it then is slow, and fails on some clusters.
std::unique_ptr<Transport> start_mpi() {
  if (launched_ranks() == 1) return nullptr;
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threads);
  running = true;
  auto world = std::make_unique<MpiTransport>(MPI_COMM_WORLD);
  if (world->size() > 1 || !is_one_of_several()) return world;
  refuse_lone_ranks(fmt::format("MPI sees each alone; use the mpirun of {}, or srun --mpi=pmix",
                                mpi_description()));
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
  if (!is_one_of_several()) return nullptr;
  refuse_lone_ranks("this dqmc was built without MPI");
}
void finish_mpi() {}
void abort_mpi(int /*status*/) {}
std::string mpi_description() { return {}; }
#endif

}  // namespace dqmc
