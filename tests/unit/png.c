#include "runtime/files.h"
#include "tests/support/reading.h"

#include <png.h>

#define X "input.file=x.png"

static void check_random_image(PngShape shape, unsigned channels) {
  size_t count = (size_t)shape.width * shape.height * channels;
  uint16_t *samples = allocate(count * sizeof *samples);
  for (size_t i = 0; i < count; i++)
    samples[i] = (uint16_t)(random_bits() >> (64 - shape.depth));
  write_png("x.png", shape, samples);
  Input *input = opened(X);
  Type type = shape.depth == 16 ? U16 : U8;
  Text bytes = {0};
  assert_ok(read_span(input->chosen, &bytes));
  assert_int_equal(input_channels(input), channels);
  assert_int_equal(bytes.size, count * type_size(type));
  for (size_t i = 0; i < count; i++)
    assert_int_equal(bits_at(type, bytes.data, i), samples[i]);
}

TEST(the_stored_samples_come_in_order) {
  static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                     PNG_COLOR_TYPE_RGBA};
  static const unsigned sizes[][2] = {{1, 1}, {2, 3}, {37, 21}};
  for (unsigned channels = 1; channels <= 4; channels++)
    for (int depth = channels == 1 ? 1 : 8; depth <= 16; depth *= 2)
      for (int interlaced = 0; interlaced < 2; interlaced++)
        EACH(size, sizes) {
          check_random_image(
              (PngShape){(*size)[0], (*size)[1], depth, colour_types[channels - 1], interlaced, 0},
              channels);
        }
  check_random_image((PngShape){701, 700, 16, PNG_COLOR_TYPE_RGB, true, 0}, 3);
}

TEST(a_palette_gives_its_colours) {
  PngShape shape = {2, 1, 4, .colour_type = PNG_COLOR_TYPE_PALETTE};
  write_png("x.png", shape, (uint16_t[]){3, 0});
  assert_string_equal(values_of(X), "3 13 23 0 10 20");
  assert_string_equal(values_of(format("input.file=%s;input.format=png", piped("x.png"))),
                      "3 13 23 0 10 20");
  shape.alpha_count = 1;
  write_png("x.png", shape, (uint16_t[]){3, 0});
  assert_string_equal(values_of(X), "3 13 23 255 0 10 20 100");
  write_png("x.png", shape, (uint16_t[]){3, 9});
  assert_refused(open_and_read(X), "has colour 9");
}

TEST(damage_and_any_cut_are_refused) {
  Text file = {0};
  write_png("x.png", (PngShape){2, 2, .depth = 8}, (uint16_t[]){1, 2, 3, 4});
  assert_int_equal(file_read("x.png", 1000, &file), 0);
  keep(file.data, free);
  for (size_t size = 0; size < file.size; size++) {
    write_bytes("x.png", file.data, size);
    assert_refused(open_and_read(X), format("x.png: cut short at byte %zu", size));
  }
  file.data[file.size - 22] ^= 1;
  write_bytes("x.png", file.data, file.size);
  assert_refused(open_and_read(X), "damaged");
  write_text("x.png", "GIF89a and more");
  assert_refused(open_and_read(X), "it is a GIF image");
  write_text("x.png", "no image at all");
  assert_refused(open_and_read(X), "not a PNG");
}

TEST(a_size_that_the_file_cannot_hold_is_refused) {
  static const char lie[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x0f\x42\x40\0\x0f\x42\x40\x08\0\0\0\0"
                            "\x79\x06\x67\xa1\0\0\0\0IDAT";
  write_bytes("x.png", lie, sizeof lie - 1);
  assert_refused(open_and_read(X), "claims 1000000 x 1000000 pixels");
}
