// The only code that calls MPI. It is a library of its own, so that Ulam starts where MPI is
// absent. MPI's default handler ends the job if a call fails.

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "api/ranks.hpp"

namespace ulam {
namespace {

void find_place(MPI_Comm group, unsigned& size, unsigned& rank) {
    int number = 0;
    MPI_Comm_size(group, &number);
    size = number;
    MPI_Comm_rank(group, &number);
    rank = number;
}

class MpiRanks final : public Ranks {
public:
    MpiRanks() {
        MPI_Initialized(&was_started_);
        int granted = 0;
        if (was_started_ == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
        MPI_Comm_dup(MPI_COMM_WORLD, &world_);
        find_place(world_, size, rank);
        MPI_Comm machine = MPI_COMM_NULL;
        MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        find_place(machine, local_size, local_rank);
        MPI_Comm_free(&machine);
        MPI_Type_contiguous(block_bytes, MPI_BYTE, &block_);
        MPI_Type_commit(&block_);
    }

    ~MpiRanks() override {
        MPI_Type_free(&block_);
        MPI_Comm_free(&world_);
        if (was_started_ == 0) MPI_Finalize();
    }

    std::vector<std::string> gather(std::string message) override {
        const std::vector<std::uint64_t> lengths = gather_lengths(message.size());
        std::vector<int> counts;
        std::vector<int> starts = {0};
        for (const std::uint64_t length : lengths) {
            counts.push_back(static_cast<int>((length + block_bytes - 1) / block_bytes));
            starts.push_back(starts.back() + counts.back());
        }
        message.resize(block_bytes * counts[rank]);
        std::string all(block_bytes * starts.back(), '\0');
        MPI_Allgatherv(message.data(), counts[rank], block_, all.data(), counts.data(),
                       starts.data(), block_, world_);
        std::vector<std::string> messages(size);
        for (unsigned i = 0; i < size; ++i)
            messages[i] = all.substr(block_bytes * starts[i], lengths[i]);
        return messages;
    }

    [[noreturn]] void abort(int status) override {
        MPI_Abort(MPI_COMM_WORLD, status);
        std::_Exit(status);
    }

private:
    /// MPI counts in an `int`, which bytes would overflow.
    static constexpr std::size_t block_bytes = 1024;

    /// This is where ranks wait for each other, and a blocking call would keep a core busy.
    std::vector<std::uint64_t> gather_lengths(std::uint64_t own) {
        std::vector<std::uint64_t> lengths(size);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallgather(&own, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, world_, &request);
        for (int done = 0;
             MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;)
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        return lengths;
    }

    int was_started_ = 0;
    MPI_Comm world_ = MPI_COMM_NULL;
    MPI_Datatype block_ = MPI_DATATYPE_NULL;
};

}  // namespace
}  // namespace ulam

extern "C" ulam::Ranks* ulam_start_mpi() { return new ulam::MpiRanks; }
