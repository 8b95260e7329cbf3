// -o, and what a user sees while a run lasts.
#include "tests/support/reading.h"
#include "tests/support/shell.h"

#include <png.h>

#define BYTES RUN_ON_CPU("histo256") "x.bin --set histogram.bins=3 "

static const char *written(const char *command, const char *path) {
  succeed(format("%s -o %s", command, path));
  return read_text(path);
}

static void write_images(void) {
  write_png("=<&>.png", (PngShape){1, 1, 8, .colour_type = PNG_COLOR_TYPE_RGB},
            (uint16_t[]){0, 1, 1});
  write_png("b.png", (PngShape){2, 1, .depth = 16}, (uint16_t[]){1, 1});
}

TEST(a_histogram_in_each_format) {
  write_text("x.bin", "\1\2\2\7");
  assert_string_equal(written(BYTES, "a.CSV"), "low,high,count\n0.0,1.0,0\n1.0,2.0,1\n2.0,3.0,2\n");
  assert_contains(written(BYTES, "a.npy") + 10, "'<u8', 'fortran_order': False, 'shape': (3,)");
  assert_string_equal(values_of("input.file=a.npy"), "0 1 2");
  written(BYTES, "a.bin");
  assert_string_equal(values_of("input.file=a.bin;input.type=u64"), "0 1 2");
  assert_contains(written(BYTES "--set histogram.channels=2", "a.npy") + 10, "(2, 3)");
  assert_contains(written(BYTES "x.bin --each", "a.npy") + 10, "(2, 3,)");
  assert_string_equal(values_of("input.file=a.npy"), "0 1 2 0 1 2");
}

TEST(images_name_their_channels_and_stay_text) {
  write_images();
  assert_string_equal(written(RUN_ON_CPU("images") "=*.png --set histogram.bins=2", "a.csv"),
                      "low,high,red,green,blue\n0.0,1.0,1,0,0\n1.0,2.0,0,1,1\n");
  const char *each = RUN_ON_CPU("images") "=*.png b.png --each";
  const char *sheet = written(each, "a.csv");
  assert_contains(sheet, "input,channel,low,high,count\n\"'=<&>.png\",0,0.0,1.0,1\n");
  assert_contains(sheet, "\"b.png\",0,65535.0,65536.0,0\n");
  const char *plot = written(format("%s --set 'plot.title=a\033]]>'", each), "a.svg");
  static const char *const parts[] = {"height=\"960\"", ">a\ufffd]]&gt;: =&lt;&amp;&gt;.png<",
                                      ">green<", "count in 64 bins (log scale)<", ">60000<"};
  EACH(part, parts) { assert_contains(plot, *part); }
  assert_fails(shell(format("%s -o a.npy", each)), 2, "differ in shape");
  assert_fails(shell(RUN_ON_CPU("images") "--set input.type=f32"), 2, "give a number for f32");
}

TEST(a_plot_puts_counts_where_its_axes_say) {
  write_text("x.bin", "\1\2\2\2\2\2\2\2\2\2\2\7");
  // The plot spans x 100 to 890 and y 420 to 70. A count of 1 is log 2 / log 20 of the way up.
  const char *plot = written(BYTES, "a.svg");
  assert_contains(plot, "M100 420V420H363.33V339H626.67V70H890V420");
  assert_contains(plot, "y=\"339\" dy=\"4\" text-anchor=\"end\">1<");
  assert_contains(plot, "11 u8 samples in 3 bins; 1 above");
  assert_contains(written(BYTES "--set plot.scale=linear", "a.svg"), "V385H626.67V70H890");
  assert_contains(written(BYTES "--set histogram.edges=0,1,10,100", "a.svg"),
                  "x=\"626.67\" y=\"440\" text-anchor=\"middle\">10<");
  static const char *const extremes[] = {"range=-1e308,1e308", "range=0,5e-324",
                                         "range=1,1.0000000000000002", "edges=-inf,0,0,inf"};
  EACH(bins, extremes) {
    plot = written(format(BYTES "--set histogram.%s", *bins), "a.svg");
    assert_null(strstr(plot, "nan"));
    assert_contains(plot, "y=\"440\"");
  }
}

TEST(statistics_are_a_row_or_a_record) {
  write_checkpoint("m.safetensors");
  const char *each = RUN_ON_CPU("checkpoint") "m.safetensors --each";
  assert_string_equal(written(each, "a.csv"),
                      "input,type,n,mean,std,min,max,nan_count,note\n"
                      "\"m.safetensors:w\",f32,2,2.0,1.0,1.0,3.0,0,\n"
                      "\"m.safetensors:<&\"\"\033é\",bf16,2,-2.0,0.0,-2.0,-2.0,1,\n"
                      "\"m.safetensors:none\",f32,0,,,,,0,\n"
                      "\"m.safetensors:b\",f32,1,0.5,0.0,0.5,0.5,0,\n"
                      "\"m.safetensors:scale\",,,,,,,,\"its type F8_E8M0 is not read\"\n");
  const char *header = written(each, "a.npy") + 10;
  assert_contains(header, "[('input', '|S20'), ('mean', '<f8'), ");
  assert_contains(header, "'shape': (4,)");

  const char *sum = RUN_ON_CPU("stats") "x.bin --set reduce.ops=sum --set input.type=u64";
  write_text("x.bin", "\xff\xff\xff\xff\xff\xff\xff\xff");
  assert_contains(written(sum, "a.npy") + 10, "[('sum', '<u8'), ]");
  written(sum, "a.bin");
  assert_string_equal(values_of("input.file=a.bin;input.type=u64"), "18446744073709551615");
  assert_fails(shell(format("%s x.bin -o a.npy", sum)), 2, "cannot hold exactly");
  assert_string_equal(written(format("%s x.bin", sum), "a.csv"), "n,sum\n2,36893488147419103230\n");
  assert_fails(shell(format("%s -o a.svg", sum)), 2, "only a histogram");
}

TEST(a_failure_loses_nothing) {
  write_text("x.bin", "abc");
  write_text("a.csv", "old");
  assert_fails(shell(BYTES "-o ./x.bin"), 2, "it is an input");
  assert_fails(shell("ulimit -f 4; " BYTES "--set histogram.bins=9999 -o a.csv"), 3, "too large");
  assert_fails(shell("cat x.bin | " BYTES "- --set input.type=u16 --each -o a.csv"), 2,
               "left over");
  assert_string_equal(shell("ls; cat a.csv x.bin").out, "a.csv\nx.bin\noldabc");
}

TEST(a_link_and_a_mode_outlive_the_replacement) {
  write_text("x.bin", "abc");
  assert_string_equal(shell("touch a.csv; chmod 600 a.csv; ln -s a.csv b.csv; " BYTES
                            "-o b.csv >/dev/null; stat -c %a a.csv; readlink b.csv; head -1 a.csv")
                          .out,
                      "600\na.csv\nlow,high,count\n");
}

TEST(an_interrupt_leaves_no_file) {
  Outcome outcome = shell("env --default-signal=INT " RUN_ON_CPU(
      "capture") "/dev/zero -o a.csv & "
                 "for i in $(seq 900); do ls a.csv.* && break; "
                 "sleep 0.02; done; kill -INT $!; wait $!; "
                 "echo status $? files $(ls)");
  assert_contains(outcome.out, ".tmp\nstatus 130 files\n");
}

TEST(progress_shows_on_a_terminal_only) {
  const char *slow = "(head -c 5000 /dev/zero; sleep 2) | " RUN_ON_CPU("capture") "-";
  assert_string_equal(shell(slow).err, "");
  assert_contains(shell(format("script -qec '%s' /dev/null", slow)).out, " GB/s\r\033[Khistogram");
}
