// ulam._core: what the package in ulam/ is built on. ulam/_core.pyi has its types.

#include "api/python/bindings.hpp"

namespace ulam::python {
namespace {

void bind_errors(nb::module_& module) {
    const nb::exception<Error> base(module, "Error");
    const nb::exception<InputError> input(module, "InputError",
                                          nb::make_tuple(base, nb::handle(PyExc_ValueError)));
    const nb::exception<FieldError> field(module, "FieldError", input);
    const nb::exception<MachineError> machine(module, "MachineError", base);
    const nb::exception<Cancelled> cancelled(module, "Cancelled", base);
}

}  // namespace
}  // namespace ulam::python

NB_MODULE(_core, module) {
    using namespace ulam;
    using namespace ulam::python;
    module.attr("version") = ULAM_VERSION;
    bind_errors(module);
    nb::class_<Engine>(module, "Engine")
        .def("__init__",
             [](Engine* place, const std::string& device, unsigned threads) {
                 new (place) Engine(DeviceChoice::named(device), threads);
             })
        .def("cancel", &Engine::cancel);
    bind_books(module);
    bind_markets(module);
    bind_commands(module);
}
