#define BOOST_TEST_MODULE Ulam
#include <boost/test/unit_test.hpp>
