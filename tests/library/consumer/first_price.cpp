#include <iostream>
#include <ulam/ulam.hpp>

int main() {
    const ulam::Market market = {
        .rate = 0.05,
        .underlyings = {{.name = "ACME", .spot = 100, .model = ulam::BlackScholes{0.2}}}};
    ulam::Engine engine;
    const ulam::Price price =
        engine.price_one(ulam::European{"ACME", ulam::OptionType::call, 100, 1.0}, market);
    std::cout << price.value << " ± " << price.std_error << '\n';
}
