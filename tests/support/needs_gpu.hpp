#pragma once

#include <boost/test/unit_test.hpp>

#include "gpu/inventory.hpp"
#include "models/errors.hpp"
#include "tests/support/skip.hpp"

namespace ulam::test {

/// Without a GPU, an executable that includes this is skipped.
struct NeedsGpu {
    NeedsGpu() {
        try {
            gpu::find_cards();
        } catch (const MachineError& error) {
            skip(error.what());
        }
    }
};

BOOST_TEST_GLOBAL_FIXTURE(NeedsGpu);

}  // namespace ulam::test
