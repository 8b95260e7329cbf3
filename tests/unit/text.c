#include "tests/support/reading.h"
#include "tests/support/shell.h"

#define X "input.file=x.csv"
#define PRICES "1.5 nan -1234.25"

static const char *column_of(const char *text, const char *settings) {
  write_text("x.csv", text);
  return values_of(format(X "%s", settings));
}

TEST(a_table_as_people_save_it_gives_the_clean_one_s_values) {
  static const char *const tables[] = {
      "name,price,n\na,1.5,1\nb,,2\nc,-1234.25,3\n",
      "\xef\xbb\xbfPrice,name\r\n1.5,a\r\nNA,b\r\n-1234.25,c",
      "name,price\ra,1.5\rb,#N/A\rc,-1234.25\r",
      "name;price;n\na;1,5;1\nb;;2\nc;-1.234,25;3\n",
      "name\tprice\tn\na, b\t1,5\t1\nb\tn/a\t2\nc\t\u22121 234,25\t3\n",
      "  name   price  n\n  a 1.5 1\n  \"b c\"\tNaN 2\n  c -1.23425e3 3  # last\n",
      "name,\"price\"\n\"a,\n\"\"b\"\"\",\"1.5\"\nb,\"\"\nc,\"-1,234.25\"\n",
      "Sales, 2024\n\n# by hand\nname,price,n\n\na,1.5,1\n,,\n# none yet\nb,,2\nc,-1234.25,3\n\n",
      "Sales;;\n;;\nname;price;n\na;1,5;1\nb;;2\nc;-1234,25;3\nTotal;-1232,75;6\n",
      "# n price\n1 1.5\n2 nan\n3 -1234.25\n",
      "name,price\na,1.5\nname,price\nb,\nc,-1234.25\n",
      "sep=;\nname;price\na;1.5\nb;\nc;-1234.25\n",
      "name, price ,\ntotal, 1.5,\nb, ,\ntotal, -1234.25,\n",
  };
  EACH(table, tables) {
    assert_string_equal(column_of(*table, ";input.column=price"), PRICES);
    assert_string_equal(
        values_of(format("input.file=%s;input.format=text;input.column=price", piped("x.csv"))),
        PRICES);
  }
}

TEST(the_only_column_of_numbers_needs_no_name) {
  static const char *const tables[] = {
      "1.5\nNA\n-1234.25\n",
      "price\n1.5\n\"\"\n-1234.25\n",
      "Prices in 2024\n\nprice\n1,5\nNA\n-1234,25\n",
      "day,price\n2024-01-02,1.5\n2024-01-03,\n2024-01-04,-1234.25\n",
  };
  EACH(table, tables) { assert_string_equal(column_of(*table, ""), PRICES); }
  assert_string_equal(column_of("", ""), "");
  assert_string_equal(column_of("price\n", ""), "");
  assert_string_equal(column_of("1 2\n3 4\n", ";input.column=2"), "2.0 4.0");
}

TEST(keys_settle_what_the_file_does_not) {
  assert_string_equal(column_of("1,5\n2,5\n", ";input.separator=none"), "1.5 2.5");
  assert_string_equal(column_of("a\tb\nx\t1,234\n", ";input.decimal=point"), "1234.0");
  assert_string_equal(column_of("a\tb\nx\t1,234\n", ";input.decimal=comma"), "1.234");
  assert_string_equal(column_of("2023,2024\n1,2\n", ";input.header_line=1;input.column=2024"),
                      "2.0");
}

TEST(what_is_ambiguous_or_wrong_is_named_with_its_place) {
  static const char *const cases[][3] = {
      {"a,b\n1,2\n", "", "one of 1 'a', 2 'b'"},
      {"a,b\n1,2\n", ";input.column=c", "the columns are 1 'a', 2 'b'"},
      {"a,a\n1,2\n", ";input.column=a", "several columns are named"},
      {"1,5\n2,5\n", "", "for decimal commas"},
      {"a\tb\nx\t1,234\n", "", "x.csv:2: '1,234' is ambiguous"},
      {"a\n1\n\noops\n2\n", "", "x.csv:4: 'oops'"},
      {"a\n#DIV/0!\n1\n2\n", "", "x.csv:2: '#DIV/0!'"},
      {"a,b\n1,2\n3,4\n5\n", ";input.column=b", "x.csv:4: the row that begins '5' has 1 cells"},
      {"a,b\n1,2\n3,4\n5,6,7\n", ";input.column=b", "x.csv:4:"},
      {"a,b\nx,1\n\"y,2\nz,3\n", "", "x.csv:3: a quote opens"},
      {"a,b\nx,1\ny,2\nTotal,4\n", "", "x.csv:4: the last row is labelled as a total"},
  };
  EACH(known, cases) {
    write_text("x.csv", (*known)[0]);
    assert_refused(open_and_read(format(X "%s", (*known)[1])), (*known)[2]);
  }
  write_bytes("x.csv", "1\0\n\0", 4);
  assert_refused(open_and_read(X), "UTF-16");
}

TEST(a_guessed_header_is_reported) {
  assert_string_equal(column_of("value\nabout 1\n2\n", ""), "2.0");
  assert_contains(warnings_of(X), "x.csv:2: the line with 'about 1'");
}

// A table, its settings, its values, and part of the warning; "" if there must be none.
typedef const char *const Doubt[4];

static void check_doubts(const Doubt *cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    assert_string_equal(column_of(cases[i][0], cases[i][1]), cases[i][2]);
    const char *warnings = warnings_of(format(X "%s", cases[i][1]));
    if (*cases[i][3])
      assert_contains(warnings, cases[i][3]);
    else
      assert_string_equal(warnings, "");
  }
}

#define TENS "10.0 20.0 30.0"

TEST(rows_that_begin_with_a_hash_are_read_or_warned_of) {
  static const Doubt cases[] = {
      {"# May\norder,total\n#1001,10\n#1002,20\n# half way\n#1003,30\n", "", TENS, ""},
      {"order total\n#1001 10\n#1002 20\n#1003 30\n", ";input.column=total", TENS, ""},
      {"colour;n\n#ff0000;10\n#00ff00;20\n#0000ff;30\nTotal;60\n", "", TENS, "'Total' is the sum"},
      {"order,total\nA,10\n#1001,20\nB,30\n", "", "10.0 30.0",
       "x.csv:3: the line with '20' has the shape of a row"},
      {"order,total\n#1001,20\nB,30\n", "", "30.0", "x.csv:2: the line with '20'"},
      {"order,total\nA,10\n#1001,20\nB,30\n", ";input.comments=no", TENS, ""},
      {"order,total\nA,10\n#1001,20\nB,30\n", ";input.comments=yes", "10.0 30.0", ""},
      {"order,total,note\n#1001,20\nB,30,late\n", "", "30.0", "x.csv:2: the line with '20'"},
      {"#A,10\n#B,20\n", "", "", "no row but comments"},
      {"#version 2, of May\nname,n\n#note, this\nA,10\n", "", "10.0", ""},
  };
  check_doubts(cases, LENGTH(cases));
}

TEST(a_first_row_that_may_be_a_header_is_warned_of) {
  static const Doubt cases[] = {
      {"country,2020\nChad,10\nPeru,20\n", "", "2020.0 10.0 20.0",
       "x.csv:1: the line with '2020' may be a header"},
      {"Population,\ncountry,2020\nChad,10\n", "", "nan 2020.0 10.0", "x.csv:2: the line with"},
      {"# census, final\ncountry,2020\nChad,10\n", "", "2020.0 10.0", "x.csv:2: the line with"},
      {"gene,5\nBRCA,10\nEGFR,20\n", "", "5.0 10.0 20.0", "may be a header"},
      {"2019,2020\n7,10\n3,20\n", ";input.column=2", "2020.0 10.0 20.0", "may be a header"},
      {"0,1\n7,10\n3,20\n", ";input.column=2", "1.0 10.0 20.0", "may be a header"},
      {"0\n0.5\n0.25\n", "", "0.0 0.5 0.25", "may be a header"},
      {"country,2020\nChad,10\nPeru,20\n", ";input.column=2020", "10.0 20.0",
       "taken for the header"},
      {"country,2020\nChad,10\nPeru,20\n", ";input.header_line=1", "10.0 20.0", ""},
      {"site,2,1\nA,7,10\nB,3,20\n", ";input.column=1;input.header_line=1", "10.0 20.0",
       "the column headed 1 is read, which is number 3"},
      {"Fiji,30\nChad,10\n", ";input.header_line=0", "30.0 10.0", ""},
      {"2024-01-02,10\n2024-01-03,20\n", "", "10.0 20.0", ""},
      {"up,10\ndown,20\nup,30\n", "", TENS, ""},
      {"2001\n2004\n2002\n", "", "2001.0 2004.0 2002.0", ""},
  };
  check_doubts(cases, LENGTH(cases));
}

TEST(the_last_of_many_comments_names_the_columns) {
  for (int comments = 62; comments <= 130; comments++) {
    succeed(format("(yes '# a note' | head -n %d; printf '# t volts\\n0 10\\n1 20\\n') > x.csv",
                   comments));
    assert_string_equal(values_of(X ";input.column=volts"), "10.0 20.0");
  }
}

TEST(totals_are_left_out_or_warned_of) {
#define SITES "site,n\nA,10\nB,20\nC,30\n"
  static const Doubt cases[] = {
      {SITES, "", TENS, ""},
      {SITES "All,60\n", "", TENS, "x.csv:5: the row 'All' is the sum"},
      {SITES "Total,60\nSource: survey,\n", "", TENS, "x.csv:6: the lines from here on"},
      {SITES "TOTAL (n=3),60\n\nSource: survey\nsee,page,2\n", "", TENS, "taken for a footer"},
      {"site,n\nA,10\nB,20\nNorth total,30\nC,30\nD,\nSubtotal,30\nGrand Total,60\n", "",
       TENS " nan", "'North total'"},
      {SITES "Total,60\nD,\nE,5\n", "", TENS " nan 5.0", "'Total' is the sum"},
      {SITES "Everything,60\n", "", TENS " 60.0", "x.csv:5: the last number is the sum"},
      {"site,n\nA,1\nB,2\n,3\n", "", "1.0 2.0 3.0", "the last number is the sum"},
      {SITES "Average,20\n", "", TENS " 20.0", "'Average' may sum up others"},
      {"site,n\nTotal,30\nA,10\nB,20\n", "", "30.0 10.0 20.0",
       "x.csv:2: the row 'Total' may sum up"},
      {SITES "All Saints,7\n", "", TENS " 7.0", ""},
      {SITES "Total,60\n", ";input.totals=keep", TENS " 60.0", ""},
      {SITES "Total,61\nAverage,20\n", ";input.totals=skip", TENS, ""},
  };
  check_doubts(cases, LENGTH(cases));
  write_text("x.csv", SITES "Total,61\nSource: survey,\n");
  assert_refused(open_and_read(X), "x.csv:5: the last row is labelled as a total");
  write_text("x.csv", SITES "Total,60\nD,oops\nE,5\n");
  assert_refused(open_and_read(X), "x.csv:6: 'oops'");
}

static const char *far_down(const char *header, const char *row, const char *end) {
  Text table = {0};
  for (int i = 0; i <= 1500; i++)
    text_printf(&table, "%s", i == 0 ? header : row);
  text_printf(&table, "%s", end);
  write_text("x.csv", keep(table.data, free));
  return X ";input.column=n";
}

TEST(a_decimal_mark_is_judged_by_the_whole_file) {
  assert_refused(open_and_read(far_down("a;n\n", "x;0\n", "x;1.250\nx;0,5\n")),
                 "x.csv:1502: '1.250' is ambiguous");
  assert_refused(open_and_read(far_down("a;n\n", "x;1.250\n", "x;0,5\n")),
                 "x.csv:2: '1.250' is ambiguous");
  assert_refused(open_and_read(far_down("a;n\n", "x;1,250\n", "x;0.5\n")),
                 "x.csv:2: '1,250' is ambiguous");
  assert_refused(open_and_read(far_down("a;n\n", "1;1.250\n", "0,5;2\n")),
                 "x.csv:2: '1.250' is ambiguous");
  assert_contains(warnings_of(far_down("a\tn\n", "1\t1.250\n", "0,5\t2\n")),
                  "another column has the other mark");
  assert_contains(values_of(far_down("a;n\n", "x;0\n", "x;0,5\nx;1.250\n")), "0.5 1250.0");
  assert_contains(values_of(far_down("a;n\n", "x;1.250\n", "x;0.5\n")), "1.25 0.5");
}

TEST(whole_numbers_are_exact_or_warned_of) {
#define LATE "1700000000000000001"
  static const Doubt cases[] = {
      {"n\n" LATE "\n-5\n", "", LATE " -5", ""},
      {"n\n18446744073709551615\n", "", "18446744073709551615", ""},
      {"n\n" LATE "\nNA\n", "", "1.7e+18 nan", "x.csv:2: " LATE " is rounded"},
      {"n\n" LATE "\n", ";input.integers=no", "1.7e+18", ""},
      {"n\n6.02e23\n", "", "6.02e+23", ""},
      {"n\n7\n", ";input.integers=yes", "7", ""},
  };
  check_doubts(cases, LENGTH(cases));
  assert_contains(warnings_of(far_down("n\n", "1\n", LATE "\n")),
                  "x.csv:1502: " LATE " is rounded");
  assert_contains(warnings_of(far_down("n\n", LATE "\n", "0.5\n")), "x.csv:2: " LATE " is rounded");
  assert_refused(open_and_read(format("input.file=%s;input.format=text", piped("x.csv"))),
                 "'0.5' is no i64");
  write_text("x.csv", LATE "\n");
  write_text("y.csv", "0.5\n");
  Input *input;
  char *listed;
  assert_ok(gpuprim_input_open(&input, config_of(""), (const char *[]){"x.csv", "y.csv"}, 2));
  assert_ok(list_values(keep_input(input), &listed));
  assert_string_equal(listed, "1.7e+18 0.5");
}

TEST(rows_far_past_the_sample_are_read_and_checked) {
  enum { ROWS = 300000 };
  Text table = {0}, bytes = {0};
  for (int i = 0; i < ROWS; i++)
    text_printf(&table, "x;%d,5\r\n", i);
  write_text("x.csv", table.data);
  assert_ok(read_span(opened(X)->chosen, &bytes));
  assert_int_equal(bytes.size, ROWS * sizeof(double));
  for (int i = 0; i < ROWS; i++)
    assert_true(scalar_at(F64, bytes.data, i).real == i + 0.5);
  text_printf(&table, "x;oops\r\n");
  write_text("x.csv", keep(table.data, free));
  assert_refused(open_and_read(X), "x.csv:300001: 'oops'");
}
