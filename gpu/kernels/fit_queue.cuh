// Regresses many trades in one launch. A trade's marks follow one another, but the bundles of a
// mark do not wait for each other, so blocks take whichever are ready from a queue. A block waits
// only while another is at work, so the launch ends however few are resident.
//
// It follows engine/rows/stages-inl.hpp.

class Fitter {
public:
    ULAM_INLINE Fitter(const RowLaunch& launch, Bench& bench, Bundle& next)
        : rounds_(launch.fit),
          fits_(in_device(static_cast<const Fit*>(launch.work.items))),
          paths_(launch.work.paths),
          bench_(bench),
          next_(next) {}

    ULAM_INLINE void run() const {
        for (bool has_own = false;;) {
            sync();
            if (rank() == 0 && !has_own) take();
            sync();
            const Bundle bundle = next_;
            if (bundle.count == 0) return;
            const Children children =
                Bundler(fits_[bundle.fit], bundle, paths_, bench_).take_step();
            // What all the threads wrote must be there before another block hears of it.
            __threadfence();
            sync();
            has_own = children.count > 0;
            if (rank() != 0) continue;
            if (has_own) {
                offer(children.at[1]);
                next_ = children.at[0];
            } else {
                count_done(bundle);
            }
        }
    }

private:
    static ULAM_INLINE unsigned now(const unsigned& word) {
        return *static_cast<const volatile unsigned*>(&word);
    }
    static ULAM_INLINE void set_now(unsigned& word, unsigned number) {
        *static_cast<volatile unsigned*>(&word) = number;
    }

    /// Sets the next bundle, which has no paths once all the trades are finished. The first tickets
    /// each begin a trade.
    ULAM_INLINE void take() const {
        unsigned ticket = atomicAdd(&rounds_.queue->taken, 1U);
        for (; ticket < rounds_.fits; ticket = atomicAdd(&rounds_.queue->taken, 1U))
            begin_mark(ticket, fits_[ticket].marks - 2 - rounds_.first_round);
        ticket -= rounds_.fits;
        WaitingBundle& place = rounds_.ring[ticket & (rounds_.ring_size - 1)];
        next_.count = 0;
        for (; now(place.ticket) != ticket + 1; pause()) {
            if (now(rounds_.queue->finished) == rounds_.fits) return;
        }
        __threadfence();
        next_ = place.bundle;
        __threadfence();
        set_now(place.ticket, 0);
    }

    /// Offers so many bundles, each `first.count` paths after the last.
    ULAM_INLINE void offer(Bundle first, unsigned count = 1) const {
        const unsigned ticket = atomicAdd(&rounds_.queue->offered, count);
        const auto place_of = [&](unsigned i) -> WaitingBundle& {
            return rounds_.ring[(ticket + i) & (rounds_.ring_size - 1)];
        };
        for (unsigned i = 0; i < count; ++i, first.first += first.count) {
            // The ring has room for all that can wait, so its last taker is about to free it.
            while (now(place_of(i).ticket) != 0) pause();
            place_of(i).bundle = first;
        }
        __threadfence();
        for (unsigned i = 0; i < count; ++i) set_now(place_of(i).ticket, ticket + i + 1);
    }

    ULAM_INLINE void begin_mark(unsigned fit, int mark) const {
        if (mark < 0 || fits_[fit].marks - 2 - mark >= rounds_.first_round + rounds_.rounds) {
            atomicAdd(&rounds_.queue->finished, 1U);
            return;
        }
        // Paths are a multiple of 4,096, and a longer list would keep one thread too long.
        unsigned each = gathered_paths;
        while (paths_ / each > 64 && paths_ % (2 * each) == 0) each *= 2;
        offer({fit, mark, 0, each, 0, Bundle::Step::gather, 0}, paths_ / each);
    }

    /// The block that does the last of a step's paths begins the next.
    ULAM_INLINE void count_done(const Bundle& bundle) const {
        if (atomicAdd(&rounds_.done[bundle.fit], bundle.count) + bundle.count < paths_) return;
        set_now(rounds_.done[bundle.fit], 0);
        __threadfence();
        if (bundle.step == Bundle::Step::gather) {
            offer({bundle.fit, bundle.mark, 0, paths_, 0, Bundle::Step::split_by_flags, 0});
        } else {
            begin_mark(bundle.fit, bundle.mark - 1);
        }
    }

    const FitRounds& rounds_;
    const Fit* fits_;
    unsigned paths_;
    Bench& bench_;
    Bundle& next_;
};
