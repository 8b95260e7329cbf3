// Formulas in [define], and values of several lines.
#include "tests/support/backend.h"

static void release_config(void *config) { gpuprim_config_destroy(config); }
static void release_plan(void *plan) { assert_ok(gpuprim_plan_destroy(plan)); }

static gpuprim_config *parsed(const char *text) {
  gpuprim_config *config;
  assert_ok(gpuprim_config_parse(&config, text));
  return keep(config, release_config);
}

static gpuprim_config *summing(const char *map, const char *defines) {
  return parsed(format("[input]\ntype = i32\n[reduce]\nmap = %s\n[define]\n%s", map, defines));
}

static gpuprim_plan *planned(const gpuprim_config *config) {
  gpuprim_plan *plan;
  assert_ok(gpuprim_plan_create(&plan, config, NULL, NULL));
  return keep(plan, release_plan);
}

static const char *sum_of_three(gpuprim_plan *plan) {
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_update(plan, &(int32_t){3}, 1, NULL));
  return text_of(finish(plan), "sum");
}

TEST(a_formula_is_as_though_its_value_were_written) {
  static const char *const cases[][2] = {{"N = 4\nA = 1 / N", "0.75"},
                                         {"N = 4\nA = N / 2", "6"},
                                         {"N = 4.0\nA = N / 2", "6.0"},
                                         {"A = 0.5 * 4", "6.0"},
                                         {"N = 1K\nM = N - 1\nA = max(M, 2) >> 3", "381"},
                                         {"A = 2^53 + 1", "27021597764222979"},
                                         {"A = (1 +  ; one\n\n  2)\n", "9"},
                                         {"A = floor(pi)", "9"}};
  EACH(known, cases) {
    gpuprim_plan *plan = planned(summing("x * A", (*known)[0]));
    assert_string_equal(sum_of_three(plan), (*known)[1]);
    assert_string_equal(gpuprim_plan_warning(plan), "");
  }
}

TEST(a_formula_follows_a_new_number) {
  gpuprim_config *config = summing("x * STEP", "N = 4\nSTEP = 1 / N");
  assert_ok(gpuprim_config_set(config, "define.N", "8"));
  gpuprim_plan *plan = planned(config);
  assert_string_equal(sum_of_three(plan), "0.375");
  assert_ok(gpuprim_plan_set(plan, "define.N", "1"));
  assert_string_equal(sum_of_three(plan), "3.0");
  assert_refused(gpuprim_plan_set(plan, "define.N", "STEP"), "'STEP' is not defined yet");
  assert_string_equal(sum_of_three(plan), "3.0");
}

TEST(each_formula_is_worked_out_once) {
  const char *defines = "A0 = 1";
  for (int i = 1; i <= 300; i++)
    defines = format("%s\nA%d = 2 * A%d - A%d + 1", defines, i, i - 1, i - 1);
  assert_string_equal(sum_of_three(planned(summing("x * A300", defines))), "903");
}

TEST(a_wrong_formula_is_named_with_its_line) {
  static const char *const cases[][2] = {
      {"A = B + 1\nB = 2", "<text>:6: define.A = B + 1: column 1: 'B' is not defined yet"},
      {"A = A + 1", "'A' is not defined yet"},
      {"A = x + 1", "unknown name 'x'"},
      {"A = 1\nUNUSED = ten", "<text>:7: define.UNUSED = ten: column 1: not a number"},
      {"A = 12 apples", "expected an operator"},
      {"A = (1 +\n2\nB = 3", "<text>:6: define.A = (1 + 2: column 7: expected an operator or )"}};
  EACH(known, cases) {
    assert_refused(
        gpuprim_plan_create(&(gpuprim_plan *){NULL}, summing("x * A", (*known)[0]), NULL, NULL),
        (*known)[1]);
  }
  assert_refused(gpuprim_config_parse(&(gpuprim_config *){NULL}, "[define]\nA = 1,5"), "<text>:2");
}

TEST(open_brackets_go_on_until_they_close_or_a_key_comes) {
  static const char *const cases[][3] = {
      {"[reduce]\nmap = (x > 0 ?\n  x : 0)\nops = max", "reduce.map", "(x > 0 ? x : 0)"},
      {"[reduce]\r\nmap: (1 +\r\n x == 2) # two\r\nops: max", "reduce.map", "(1 + x == 2)"},
      {"[histogram]\nedges = [0, 1,\n# far\n9]", "histogram.edges", "[0, 1, 9]"},
      {"[plot]\ntitle = Time (ms\n[input]\ntype = u8", "plot.title", "Time (ms"},
      {"[input]\nfile = a(1.csv\ncolumn = b)", "input.column", "b)"},
      {"[input]\nfile: a(1.csv\ncolumn: b)", "input.file", "a(1.csv"},
      {"Notes (draft\nmore words\n[input]\ntype = u8", "input.type", "u8"}};
  EACH(known, cases) {
    assert_string_equal(gpuprim_config_get(parsed((*known)[0]), (*known)[1]), (*known)[2]);
  }
  assert_refused(gpuprim_config_parse(&(gpuprim_config *){NULL}, "[reduce]\nmap = (x +\n1)\n+ 2"),
                 "<text>:4: this line is neither");
}
