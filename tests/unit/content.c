// What a file holds decides how it is read, where its name says nothing or misleads.
#include "tests/support/reading.h"
#include "tests/support/shell.h"

#include <fcntl.h>
#include <png.h>
#include <unistd.h>

#define BYTES(text) text, sizeof(text) - 1

TEST(a_container_is_refused_by_name_unless_it_is_asked_for_raw) {
  static const struct {
    const char *path, *bytes;
    size_t size;
    const char *name;
  } cases[] = {
      {"pytorch_model.bin", BYTES("PK\3\4\0\0\b\b"), "a zip archive"},
      {"x.dat", BYTES("\x89HDF\r\n\x1a\n"), "an HDF5 file"},
      {"x.raw", BYTES("II*\0\b\0\0\0"), "a TIFF image"},
      {"x", BYTES("RIFF\x24\0\0\0WAVE"), "input.offset"},
      {"x.bin", BYTES("\2\0\0\0\0\0\0\0{\"w"), "input.format = safetensors"},
      {"x.log",
       BYTES("\xff\xfe"
             "1\0\n\0"
             "2\0\n\0"),
       "UTF-16"},
      {"x.csv", BYTES("PK\3\4\0\0\b\b"), "a zip archive"},
      {"x.npy", BYTES("PK\3\4\0\0\b\b"), "a zip archive"},
      {"x.safetensors", BYTES("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"}};
  EACH(known, cases) {
    write_bytes(known->path, known->bytes, known->size);
    const char *settings = format("input.type=u8;input.file=%s", known->path);
    assert_refused(open_and_read(settings), known->name);
    assert_contains(gpuprim_error_message(), "input.format = raw");
    assert_int_equal(opened(format("%s;input.format=raw", settings))->chosen.count, known->size);
  }
  succeed("echo 1 > a && gzip -c a > gz && tar cf tar a");
  assert_refused(open_and_read(format("input.type=u8;input.file=%s", piped("gz"))), "a gzip file");
  assert_refused(open_and_read("input.type=u8;input.file=tar"), "a tar archive");
}

TEST(text_under_any_name_is_not_taken_for_numbers_in_binary) {
  write_text("run.dat", "1.5\n2.5\n");
  assert_string_equal(values_of("input.type=f32;input.file=run.dat"), "1.5 2.5");
  assert_contains(warnings_of("input.type=f32;input.file=run.dat"),
                  "looks like text, and is read as that");
  assert_string_equal(values_of(format("input.type=f32;input.file=%s", piped("run.dat"))),
                      "1.5 2.5");
  assert_string_equal(values_of("input.type=u8;input.file=run.dat;input.column=1"), "1.5 2.5");
  assert_int_equal(opened("input.type=u8;input.file=run.dat")->chosen.count, 8);
  assert_contains(warnings_of("input.type=u8;input.file=run.dat"), "but its bytes are read");
  assert_string_equal(warnings_of("input.type=f32;input.file=run.dat;input.format=raw"), "");
  write_text("one.dat", "1.25");
  assert_string_equal(values_of("input.file=one.dat"), "1.25");
  assert_refused(open_and_read("input.type=f32;input.file=one.dat"),
                 "one.dat: '1.25' may be a number or raw bytes");
  write_text("row.dat", "1 2 3 4 ");
  assert_refused(open_and_read("input.type=f32;input.file=row.dat"), "input.format = raw");
  write_text("x.bin", "333?333?"); // 0.7 twice
  assert_string_equal(values_of("input.type=f32;input.file=x.bin"),
                      "0.699999988079071 0.699999988079071");
  assert_string_equal(warnings_of("input.type=f32;input.file=x.bin"), "");
}

TEST(a_file_s_bools_are_zero_or_one) {
  const char flags[] = "\0\1\2\xff\x80\x7f\0\x10\x40";
  write_npy("x.npy", 1, "'descr': '|b1', 'fortran_order': False, 'shape': (9,)", flags, 9);
  write_safetensors("x.safetensors",
                    "{\"m\": {\"dtype\": \"BOOL\", \"shape\": [9], \"data_offsets\": [0, 9]}}",
                    flags, 9);
  write_bytes("x.bin", flags, 9);
  static const char *const inputs[] = {"x.npy", "x.safetensors", "x.bin;input.type=bool"};
  EACH(input, inputs) {
    assert_string_equal(values_of(format("input.file=%s", *input)), "0 1 1 1 1 1 0 1 1");
  }
}

TEST(a_header_past_the_limit_is_named_as_that) {
  write_bytes("x.safetensors", BYTES("\0\0\0\b\0\0\0\0{\"w"));
  assert_refused(open_and_read("input.file=x.safetensors"), "cut short");
  assert_int_equal(truncate("x.safetensors", 200 << 20), 0);
  assert_refused(open_and_read("input.file=x.safetensors"),
                 "134217728 bytes, and the format's limit is 100 MB");
}

TEST(images_after_a_png_s_first_are_warned_of) {
  write_png("x.png", (PngShape){2, 1, 8, PNG_COLOR_TYPE_GRAY, false, 0}, (uint16_t[]){7, 9});
  assert_string_equal(warnings_of("input.file=x.png"), "");
  succeed("cat x.png x.png > two.png && echo note | cat x.png - > noted.png");
  assert_contains(warnings_of("input.file=two.png"), "another image begins");
  assert_contains(warnings_of("input.file=noted.png"), "what follows is not read");
}

static void overwrite(const char *path, off_t at) {
  int descriptor = open(path, O_WRONLY);
  assert_int_equal(pwrite(descriptor, "7", 1, at), 1);
  assert_int_equal(close(descriptor), 0);
}

TEST(a_file_that_is_written_to_while_it_is_read_is_refused) {
  static const char *const paths[] = {"x.bin", "x.csv"};
  EACH(path, paths) {
    succeed(format("yes 1 | head -n 9000 > %s", *path));
    const char *settings = format("input.type=u8;input.file=%s", *path);
    struct stat before;
    assert_int_equal(stat(*path, &before), 0);
    Input *input = opened(settings);
    overwrite(*path, 9000);
    assert_refused(list_values(input, &(char *){0}), "changed while being read");
    assert_int_equal(
        utimensat(AT_FDCWD, *path, (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    assert_refused(list_values(input, &(char *){0}), "changed while being read");

    input = opened(settings);
    succeed(format("yes 2 | head -n 9999 | dd of=%s conv=notrunc", *path));
    assert_refused(list_values(input, &(char *){0}), "changed while being read");
  }
}

TEST(a_file_that_only_grows_or_gets_a_new_mode_is_read) {
  Strings files = {0};
  Warnings warnings = {0};
  char *listed;
  write_text("x.bin", "ab");
  Input *input = opened("input.type=u8;input.file=x.bin");
  assert_int_equal(chmod("x.bin", 0700), 0);
  assert_ok(list_values(input, &listed));
  overwrite("x.bin", 2);
  assert_ok(list_values(input, &listed));
  assert_string_equal(listed, "97 98");
  assert_ok(input_describe(input, &files, &warnings));
  assert_contains(keep(warnings.lines.data, free), "only its first 2 bytes count");
  strings_free(&files);
}
