#pragma once

// Runs the built program, for tests that `ulam_test` is told USES_PROGRAM.

#include <fmt/format.h>
#include <sys/wait.h>

#include <boost/test/unit_test.hpp>

#define RAPIDJSON_ASSERT(holds) \
    ((holds) ? void() : throw std::runtime_error("unexpected JSON: " #holds))
#include <rapidjson/document.h>

#include "tests/support/scratch.hpp"

namespace ulam::test {

struct Result {
    int status;
    std::string out;
    std::string err;

    [[nodiscard]] rapidjson::Document json() const {
        rapidjson::Document document;
        document.Parse<rapidjson::kParseFullPrecisionFlag>(out.c_str());
        BOOST_TEST_REQUIRE(!document.HasParseError(), out << err);
        return document;
    }
};

struct Program : Scratch {
    /// GPUs are hidden by default, so that these tests mean the same on every machine.
    [[nodiscard]] Result ulam(const std::string& arguments, bool sees_gpus = false) const {
        const std::string command = fmt::format(
            "{} '{}' >{} 2>{} {}", sees_gpus ? "" : "CUDA_VISIBLE_DEVICES=", ULAM_PROGRAM,
            path("out"), path("err"), arguments);
        const int status = std::system(command.c_str());
        return {WEXITSTATUS(status), contents_of(path("out")), contents_of(path("err"))};
    }
};

inline bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

}  // namespace ulam::test
