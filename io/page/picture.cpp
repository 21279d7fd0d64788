#include <png.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <stdexcept>

#include "io/page/charts.hpp"
#include "io/page/frame.hpp"

namespace ulam::page {

Markup draw(const Picture& picture) {
    const auto row_bytes = std::size_t{3} * picture.width;
    if (picture.width <= 0 || picture.colours.empty() || picture.colours.size() % row_bytes != 0)
        throw std::invalid_argument("a picture needs whole rows");
    png_image format{};
    format.version = PNG_IMAGE_VERSION;
    format.width = picture.width;
    format.height = picture.colours.size() / row_bytes;
    format.format = PNG_FORMAT_RGB;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(format);
    std::string png(size, '\0');
    if (!png_image_write_to_memory(&format, png.data(), &size, 0, picture.colours.data(), 0,
                                   nullptr))
        throw std::bad_alloc();
    png.resize(size);

    using namespace boost::archive::iterators;
    using Base64 = base64_from_binary<transform_width<const char*, 6, 8>>;
    std::string text(Base64(png.data()), Base64(png.data() + png.size()));
    text.append((3 - png.size() % 3) % 3, '=');
    Markup image;
    image.add(R"(<img alt="{}" src="data:image/png;base64,)", picture.title);
    // Longer texts are cut short.
    constexpr std::size_t piece = 1000;
    for (std::size_t at = 0; at < text.size(); at += piece) image.add("{}", text.substr(at, piece));
    return figure("picture", picture.title, picture.caption, image.add(R"(">)"), {});
}

}  // namespace ulam::page
