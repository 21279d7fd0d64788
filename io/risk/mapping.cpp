#include "io/risk/mapping.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "io/files/convert.hpp"
#include "io/files/table.hpp"
#include "io/markets/rates_reader.hpp"
#include "io/series/dated_rows.hpp"

namespace ulam::io {
namespace {

enum MappingField : std::uint8_t {
    of_name,
    of_factor,
    of_series,
    of_proxy,
    of_beta,
    of_unit,
    of_tenor,
    of_other
};
constexpr std::string_view mapping_fields[] = {"name", "factor", "series", "proxy",
                                               "beta", "unit",   "tenor",  "other"};
constexpr std::pair<std::string_view, MappingField> mapping_synonyms[] = {
    {"underlying", of_name}, {"history", of_series}, {"alias", of_series}, {"ticker", of_series},
    {"symbol", of_series},   {"column", of_series},  {"kind", of_factor}};

std::optional<std::size_t> mapping_field(std::string_view cell) {
    const std::string title = title_of(cell);
    for (std::size_t i = 0; i < std::size(mapping_fields); ++i) {
        if (same_word(title, mapping_fields[i])) return i;
    }
    for (const auto& [word, field] : mapping_synonyms) {
        if (same_word(title, word)) return field;
    }
    return std::nullopt;
}

using MappingColumns = std::array<std::optional<std::size_t>, std::size(mapping_fields)>;

MappingColumns mapping_columns(const CsvReader& header) {
    MappingColumns columns;
    const auto titles = header.cells();
    for (std::size_t i = 0; i < titles.size(); ++i) {
        const auto field = mapping_field(titles[i].text);
        if (field && columns[*field])
            throw NodeError(titles[i], mapping_fields[*field], "has two columns");
        if (field) columns[*field] = i;
        // Other columns are remarks, but a misspelt one would silently change the risk.
        for (const std::string_view known : mapping_fields) {
            if (field || !is_near(titles[i].text, known)) continue;
            throw NodeError(titles[i], titles[i].text, fmt::format("did you mean '{}'?", known));
        }
    }
    if (!columns[of_name] || (!columns[of_series] && !columns[of_proxy] && !columns[of_unit]))
        throw NodeError(titles[0], "header", "needs 'name', and 'series', 'proxy' or 'unit'");
    return columns;
}

Mapping mapping_in(std::span<const Node> cells, const MappingColumns& columns, Notation notation) {
    const auto cell = [&](MappingField field) -> const Node* {
        const std::size_t column = columns[field].value_or(cells.size());
        return column < cells.size() && !cells[column].is_blank() ? &cells[column] : nullptr;
    };
    Mapping mapping;
    if (const Node* factor = cell(of_factor)) {
        constexpr std::string_view names[] = {"spot",      "vol",  "rate",        "dividend_yield",
                                              "dividends", "skew", "correlation", "rate_vol"};
        constexpr Factor::Kind kinds[] = {Factor::Kind::spot,        Factor::Kind::vol,
                                          Factor::Kind::rate,        Factor::Kind::dividend_yield,
                                          Factor::Kind::dividends,   Factor::Kind::skew,
                                          Factor::Kind::correlation, Factor::Kind::relative_vol};
        mapping.factor.kind = kinds[choose(*factor, {"factor"}, names)];
    }
    if (cell(of_name)) mapping.factor.name = cell(of_name)->text;
    if (!cell(of_name) && mapping.factor.kind != Factor::Kind::rate &&
        mapping.factor.kind != Factor::Kind::correlation)
        throw NodeError(cells[0], "name", "is missing");
    if (const Node* other = cell(of_other)) {
        if (mapping.factor.kind != Factor::Kind::correlation)
            throw NodeError(*other, "other", "is only for a correlation");
        mapping.factor.other = other->text;
    }
    if (const Node* tenor = cell(of_tenor)) {
        mapping.factor.tenor = parse_tenor(tenor->text).value_or(0);
        if (!(mapping.factor.tenor > 0))
            throw NodeError(*tenor, "tenor", "must be years, or like 1W, 6M or 10Y");
        if (is_relative(mapping.factor.kind) || mapping.factor.kind == Factor::Kind::correlation)
            throw NodeError(*tenor, "tenor", "is only for a curve or a surface");
    }
    if (cell(of_series)) mapping.series = cell(of_series)->text;
    if (cell(of_proxy)) mapping.proxy = cell(of_proxy)->text;
    if (const Node* beta = cell(of_beta); beta && (cell(of_proxy) || !is_gap(*beta))) {
        convert(*beta, {"beta", notation}, mapping.beta);
        if (!cell(of_proxy) && mapping.beta != 1) throw NodeError(*beta, "beta", "needs a proxy");
        if (std::abs(mapping.beta) > 20) throw NodeError(*beta, "beta", "must be from -20 to 20");
    }
    if (const Node* unit = cell(of_unit)) {
        convert(*unit, {"unit"}, mapping.unit);
        if (is_relative(mapping.factor.kind))
            throw NodeError(*unit, "unit", "is not for a price or a dividend");
    }
    return mapping;
}

}  // namespace

std::vector<Mapping> read_mapping(const TextFile& file) {
    const auto header = find_header(
        file.text, [](std::string_view cell) { return mapping_field(cell).has_value(); });
    if (!header)
        throw InputError(located(file.name, 1, "found no header row like 'name,series,proxy'"));
    try {
        const MappingColumns columns = mapping_columns(*header);
        const Notation notation = find_notation(*header, std::array{columns[of_beta].value_or(0)});
        std::vector<Mapping> mappings;
        std::set<Factor> seen;
        for (CsvReader rows = *header; rows.next();) {
            const auto cells = rows.cells();
            if (cells[0].text.starts_with('#') ||
                std::ranges::equal(cells, header->cells(), {}, &Node::text, &Node::text)) {
                continue;
            }
            if (rows.has_open_quote())
                throw NodeError(cells[0], "row", "a quote is opened and not closed");
            for (std::size_t i = header->cells().size(); i < cells.size(); ++i) {
                if (!cells[i].is_blank()) throw NodeError(cells[i], "row", "has too many cells");
            }
            Mapping& mapping = mappings.emplace_back(mapping_in(cells, columns, notation));
            mapping.place = fmt::format("{}:{}", file.name, rows.line());
            if (!seen.insert({mapping.factor.kind, folded(mapping.factor.name),
                              mapping.factor.tenor, folded(mapping.factor.other)})
                     .second)
                throw NodeError(cells[0], "name",
                                in_quotes(mapping.factor.name) + " is mapped twice");
        }
        return mappings;
    } catch (const NodeError& error) {
        throw InputError(located(file.name, error.line(), error.what()));
    }
}

}  // namespace ulam::io
