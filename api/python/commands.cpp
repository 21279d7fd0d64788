// Python's front end to the commands, and their documents as it sees them.

#include "api/cli/command_line.hpp"
#include "api/python/bindings.hpp"
#include "api/python/keywords.hpp"
#include "io/document/arrow.hpp"
#include "io/text/encoding.hpp"

namespace ulam::python {
namespace {

using commands::Result;

commands::Command command_named(const std::string& name) {
    if (name == "book") return book_command();
    if (name == "market") return market_command();
    const std::vector<commands::Command>& all = commands::shared_commands();
    return all.at(std::ranges::find(all, name, &commands::Command::name) - all.begin());
}

nb::capsule stream_of(const doc::Document& document, const doc::Table& table) {
    auto stream = std::make_unique<arrow::Owned<arrow::Stream>>();
    {
        const nb::gil_scoped_release released;
        doc::export_table(document, table, *stream);
    }
    return {stream.release(), "arrow_array_stream",
            [](void* kept) noexcept { delete static_cast<arrow::Owned<arrow::Stream>*>(kept); }};
}

/// Gives a front end the package's functions for Parquet, which need pyarrow.
void add_parquet(commands::FrontEnd& front) {
    front.read_parquet = [](const std::string& path, bool is_book, commands::Call& call) {
        const nb::gil_scoped_acquire gil;
        const nb::object read =
            nb::module_::import_("ulam._arrow").attr("read_parquet")(path, is_book);
        if (nb::isinstance<nb::str>(read)) throw InputError(nb::cast<std::string>(read));
        const auto hash = nb::cast<std::string>(read[1]);
        if (!is_book) return call.log.hold(path, nb::cast<std::string>(read[0]), hash);
        commands::HeldBook& book = call.front.books[path] =
            book_of_stream(nb::cast<nb::capsule>(read[0]), false);
        book.inputs = {{path, hash}};
        book.is_from_a_file = true;
    };
    front.parquet_of = [](const doc::Document& document, const doc::Table& table) {
        const nb::gil_scoped_acquire gil;
        const auto bytes = nb::cast<nb::bytes>(
            nb::module_::import_("ulam._arrow").attr("parquet_of")(stream_of(document, table)));
        return std::string(bytes.c_str(), bytes.size());
    };
}

/// `texts` and `books` are the inputs that are in memory, by the names that `arguments` give them.
/// `said` gets each level and line that the command line would have said.
std::shared_ptr<Result> run(const std::string& name,
                            const std::map<std::string, std::vector<std::string>>& arguments,
                            const std::map<std::string, std::string>& texts,
                            std::map<std::string, commands::HeldBook> books, Engine* engine,
                            nb::handle progress, nb::list said) {
    commands::FrontEnd front = {.say = nullptr,
                                .progress = nullptr,
                                .engine = engine,
                                .books = std::move(books),
                                .spell = spelt_for_python};
    front.say = [&](std::string_view level, std::string_view text) {
        const nb::gil_scoped_acquire gil;
        said.append(nb::make_tuple(std::string(level),
                                   spelt_for_python(io::valid_utf8(std::string(text)))));
    };
    add_parquet(front);
    try {
        commands::Call call(command_named(name), commands::shared_commands(),
                            {arguments.begin(), arguments.end()}, std::move(front));
        WithoutGil released(progress);
        // A later stage would start again from zero.
        call.front.progress = [&released, is_first = true](const std::string&) mutable {
            return std::exchange(is_first, false) ? released.on_progress() : nullptr;
        };
        for (const auto& [file, text] : texts) call.log.hold(file, text);
        return call.run();
    } catch (const InputError& error) {
        throw InputError(spelt_for_python(error.what()));
    } catch (const MachineError& error) {
        throw MachineError(spelt_for_python(error.what()));
    }
}

/// Each option's name, keyword, type and help, and whether it is an input and may be repeated.
nb::list options_of(const std::string& command) {
    nb::list options;
    for (const commands::Option& option :
         commands::fields_of(*command_named(command).make()).options) {
        options.append(nb::make_tuple(
            option.name, keyword_of(option.name), option.python_type, spelt_for_python(option.help),
            option.role == commands::Option::Role::input, option.repeats));
    }
    return options;
}

const doc::Table& table_named(const Result& result, const std::string& name) {
    try {
        return result.document.find(name);
    } catch (const InputError& error) {
        throw InputError(spelt_for_python(error.what()));
    }
}

std::string written(const Result& result, void (*write)(const doc::Document&, io::Sink&)) {
    const nb::gil_scoped_release released;
    std::string text;
    io::Sink sink(&text);
    write(result.document, sink);
    return text;
}

void bind_result(nb::module_& module) {
    nb::class_<Result>(module, "Result")
        .def_prop_ro("command", [](const Result& result) { return result.document.command; })
        .def_prop_ro("main_table", [](const Result& result) { return result.document.main_table; })
        .def_prop_ro("warnings", [](const Result& result) { return result.document.warnings; })
        .def_prop_ro("trade_warnings",
                     [](const Result& result) { return result.document.trade_warnings; })
        .def_prop_ro("notes", [](const Result& result) { return result.document.notes; })
        .def_prop_ro("strict_failure",
                     [](const Result& result) { return spelt_for_python(result.strict_failure); })
        .def_ro("market", &Result::market)
        .def("tables",
             [](const Result& result) {
                 std::vector<std::string> names;
                 for (const doc::Table& table : result.document.tables) {
                     if (!table.name.empty()) names.push_back(table.name);
                 }
                 return names;
             })
        .def("refused",
             [](const Result& result) {
                 std::vector<std::pair<std::string, std::string>> all;
                 for (const doc::Refusal& refusal : result.document.refusals)
                     all.emplace_back(refusal.id, refusal.message);
                 return all;
             })
        .def("first_row",
             [](const Result& result, const std::string& name) {
                 return doc::json_of_row(table_named(result, name).columns_for(doc::json), 0);
             })
        .def("lines",
             [](const Result& result, const std::string& name) {
                 const doc::Table& table = table_named(result, name);
                 std::vector<std::size_t> lines;
                 for (std::size_t row = 0; table.line && row < table.rows; ++row)
                     lines.push_back(table.line(row));
                 return lines;
             })
        .def("stream",
             [](const Result& result, const std::string& name) {
                 return stream_of(result.document, table_named(result, name));
             })
        .def("json", [](const Result& result) { return written(result, doc::write_json); })
        .def("text", [](const Result& result) { return written(result, doc::write_text); })
        .def("html", [](const Result& result) { return doc::html_of(result.document); });
}

}  // namespace

void bind_commands(nb::module_& module) {
    bind_result(module);
    module.def("run", run, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg().none(), nb::arg());
    module.def("options", options_of);
    module.def("main", [](const std::vector<nb::bytes>& given) {
        std::vector<std::string> words;
        words.reserve(given.size());
        for (const nb::bytes& word : given) words.emplace_back(word.c_str(), word.size());
        commands::FrontEnd front;
        add_parquet(front);
        const nb::gil_scoped_release released;
        return cli::run(words, commands::shared_commands(), std::move(front));
    });
}

}  // namespace ulam::python
