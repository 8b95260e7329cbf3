#include "tests/support/reading.h"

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
  assert_contains(opened(X)->parts.items->warning, "x.csv:2: the line with 'about 1'");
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
