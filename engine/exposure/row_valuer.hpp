#pragma once

#include "engine/exposure/portfolio.hpp"

namespace ulam::exposure {

/// A device's memory that grows on request, losing its contents.
class Pool {
public:
    explicit Pool(RowStore& store) : store_(store) {}

    /// It takes up to `most` if it must grow, so that it seldom does.
    Arena reserve(std::size_t bytes, std::size_t most = SIZE_MAX);

private:
    RowStore& store_;
    std::shared_ptr<std::byte> memory_;
    std::size_t bytes_ = 0;
};

/// Values portfolios on a device, with as many of their trades at once as fit in its memory.
class RowValuer {
public:
    RowValuer(std::size_t paths, const Settings& settings, Device& device);

    [[nodiscard]] RowStore& store() const { return *store_; }

    /// Sums each portfolio's values into its net, in memory from `nets`, and sets the faults and
    /// values of its findings. `on_done` gets the number of trades in each batch.
    void value(std::span<Portfolio* const> portfolios, Pool& nets,
               const std::function<void(std::size_t)>& on_done);
    /// Sets each member's CVA, for the last portfolios that were valued. `weights` are laid out as
    /// each one's net, or null. Trades whose values had to make room are valued again.
    void share_out(std::span<double* const> weights);

private:
    struct Entry {
        std::size_t portfolio;
        Piece* piece;
        PieceBytes bytes;
        bool is_sound = true;
    };
    /// Entries whose kept rows are there together.
    using Round = std::span<Entry>;

    void train();
    void value(Round round, const std::function<void(std::size_t)>& on_done);
    void value_batch(Round entries, Arena& kept, Arena scratch);
    void add(Round round);
    void find_values(Round round);
    void weigh(Round round, std::span<double* const> weights);

    Device& device_;
    std::uint64_t seed_;
    std::unique_ptr<RowStore> store_;
    RowStore::Room room_;
    Pool kept_;
    Pool scratch_;
    std::span<Portfolio* const> portfolios_;
    std::vector<Entry> entries_;
    std::vector<Round> rounds_;
};

}  // namespace ulam::exposure
