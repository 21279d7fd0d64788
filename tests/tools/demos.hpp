#pragma once

#include "tests/support/program.hpp"

namespace ulam::test {

/// Each demo checks its own results, so its status says whether they are right.
inline void check_demos(const Program& program, bool on_gpu) {
    for (const auto& [name, always, with_gpu] :
         {std::array{"matrix-add", "1,000²", "Wrong: not synchronised"},
          {"matmul", "512²", "</svg>cuBLAS"},
          {"transfer", "1,024 KiB", "kept on the device"},
          {"mandelbrot", "@@@@@@@@", "GPU, kernel alone"},
          {"pricing", "autocallable: Ulam 9", "Ulam, GPU"}}) {
        const std::string page = program.path("page.html");
        const Result result =
            program.ulam(fmt::format("demo {} --quick --report {}", name, page), on_gpu);
        BOOST_TEST((result.status == 0 && has(result.out, always)),
                   name << result.out << result.err);
        BOOST_TEST(has(result.out, "GPU: none") == !on_gpu, name);
        BOOST_TEST(has(contents_of(page), with_gpu) == on_gpu, name);
    }
}

}  // namespace ulam::test
