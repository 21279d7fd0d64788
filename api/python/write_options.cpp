// Writes the package's `_options.py` from the commands' tables, so that an option's keyword and
// its type need no edit of their own.

#include <fmt/format.h>

#include "api/commands/shared_options.hpp"
#include "api/python/keywords.hpp"

namespace ulam::python {
namespace {

/// Books and markets come before the keywords, in each function's own signature.
std::string typed_dict(const std::string& name, const commands::Fields& fields) {
    std::string text = fmt::format("\n\nclass {}Options(TypedDict, total=False):\n", name);
    for (const commands::Option& option : fields.options) {
        if (option.is_positional || option.python_type == "MarketLike") continue;
        const std::string type =
            fmt::format("'{}{}'", option.python_type, option.is_required ? "" : " | None");
        text += fmt::format("    {}: {}\n    \"\"\"{}.\"\"\"\n", keyword_of(option.name),
                            option.is_required ? "Required[" + type + ']' : type, option.help);
        if (option.name == "tolerance")
            text +=
                "    relative_tolerance: float | None\n    \"\"\"As a share: 0.001 is a tolerance "
                "of 0.1%.\"\"\"\n";
        if (option.name == "device")
            text +=
                "    progress: 'Progress'\n    \"\"\"Is called with the share of the work that is "
                "done.\"\"\"\n";
    }
    return text;
}

std::string module_text() {
    std::string text =
        R"("""The keyword arguments of each call. The build writes this file from the commands' options."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Required, TypedDict

if TYPE_CHECKING:
    from ._engine import Engine
    from ._inputs import BookLike, Day, FilePath, Histories, Progress, Table
)";
    commands::BookOptions reading;
    commands::Fields fields;
    reading.declare(fields);
    text += typed_dict("Book", fields);
    for (const commands::Command& command : commands::shared_commands()) {
        std::string name = command.name;
        name[0] = static_cast<char>(name[0] & ~0x20);
        text += typed_dict(name, commands::fields_of(*command.make()));
    }
    return text;
}

}  // namespace
}  // namespace ulam::python

int main(int argc, char** argv) {
    try {
        ulam::io::Sink sink(argc > 1 ? argv[1] : "");
        sink.write(ulam::python::module_text());
        sink.commit();
        return 0;
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
