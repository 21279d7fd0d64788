#include "gpu/kernel_cache.hpp"

#include <boost/test/unit_test.hpp>

#include "tests/support/scratch.hpp"

namespace ulam::test {

namespace fs = std::filesystem;

BOOST_FIXTURE_TEST_SUITE(kernel_cache, Scratch)

BOOST_AUTO_TEST_CASE(returns_what_was_stored_under_that_key_alone) {
    const std::string image("a\0b\nc", 5);
    gpu::KernelCache(path("cache")).store("key", image);
    const gpu::KernelCache later(path("cache"));
    BOOST_TEST(later.find("key").value_or("") == image);
    BOOST_TEST(!later.find("other"));
}

BOOST_AUTO_TEST_CASE(a_damaged_file_is_a_miss) {
    const gpu::KernelCache cache(folder());
    cache.store("key", "image");
    const fs::path file = fs::directory_iterator(folder())->path();
    std::string text = contents_of(file);
    text.back() ^= 1;
    for (const std::string& damaged : {text, text.substr(0, text.size() - 2), std::string()}) {
        write(file.filename(), damaged);
        BOOST_TEST(!cache.find("key"));
    }
}

BOOST_AUTO_TEST_CASE(a_folder_that_others_can_write_or_that_cannot_be_made_is_not_used) {
    gpu::KernelCache(folder()).store("key", "image");
    fs::permissions(folder(), fs::perms::all);
    BOOST_TEST(!gpu::KernelCache(folder()).find("key"));

    const gpu::KernelCache blocked(write("file", "") + "/cache");
    blocked.store("key", "image");
    BOOST_TEST(!blocked.find("key"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
