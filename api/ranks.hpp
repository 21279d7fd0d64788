#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ulam {

/// The processes of an MPI job. Each makes the same calls, in the same order, on its first thread.
class Ranks {
public:
    Ranks() = default;
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    /// Waits for the others. After a failure, call `abort` instead.
    virtual ~Ranks() = default;

    /// Every rank's message, in order.
    virtual std::vector<std::string> gather(std::string message) = 0;
    /// Ends all the processes.
    [[noreturn]] virtual void abort(int status) = 0;

    unsigned size = 1;
    unsigned rank = 0;
    /// The same, among those on this machine.
    unsigned local_size = 1;
    unsigned local_rank = 0;
};

/// Null unless `mpirun` or `srun` started this process, and under ULAM_MPI=0. It loads MPI only if
/// there are other ranks, and throws `MachineError` if it then cannot reach them.
std::unique_ptr<Ranks> join_ranks();

}  // namespace ulam
