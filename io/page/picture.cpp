#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <stdexcept>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

#include "io/page/charts.hpp"
#include "io/page/frame.hpp"

namespace ulam::page {

Markup draw(const Picture& picture) {
    const auto row_bytes = std::size_t{3} * picture.width;
    if (picture.width <= 0 || picture.colours.empty() || picture.colours.size() % row_bytes != 0)
        throw std::invalid_argument("a picture needs whole rows");
    std::string png;
    const auto append = [](void* to, void* bytes, int count) {
        static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), count);
    };
    if (stbi_write_png_to_func(append, &png, picture.width,
                               static_cast<int>(picture.colours.size() / row_bytes), 3,
                               picture.colours.data(), 0) == 0)
        throw std::bad_alloc();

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
