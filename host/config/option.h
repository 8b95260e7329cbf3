// Option tables, which parsing, help and error messages all read, and the values they describe.
#ifndef GPUPRIM_HOST_CONFIG_OPTION_H
#define GPUPRIM_HOST_CONFIG_OPTION_H

#include "host/base/number.h"
#include "runtime/error.h"

enum { LONGEST_KEY = 63 };

typedef enum {
  OPTION_COUNT,
  OPTION_NUMBER,
  OPTION_FORMULA, // a number, or an expression that is worked out when a job is made
  OPTION_WORD,
  OPTION_WORDS,
  OPTION_PATH,
  OPTION_TEXT
} OptionKind;

// Whether gpuprim_plan_set takes the key.
typedef enum {
  CHANGES_NEVER,
  CHANGES_FREELY,
  CHANGES_STATE, // the table changes, and a state that was made before means nothing
} OptionChange;

typedef struct {
  const char *name;
  OptionKind kind;
  const char *help;
  bool may_be_auto;
  uint64_t least, most, step; // a count's limits; `most` and `step` may be left out
  const char *const *words;   // as word_find takes them
  const char *replaces[2];    // keys of the section that cannot stand beside this one
  OptionChange change;
  bool is_incidental; // it has no bearing on which kernel settings are fastest
  bool is_seed;       // a count of any size, which is hashed if it has over 64 bits
  bool is_output;     // the path is written, not read
  bool reads_inputs;  // it is an expression of the inputs
} Option;

// Room for a name, with its section before it.
typedef char Key[LONGEST_KEY + 16];

typedef struct Section {
  const char *name;
  const Option *options; // ends with a row without a name
  // Optional: for keys that the user names, in place of a search of the options.
  Status (*find_key)(const char *typed, Key key, const Option **option);
  const struct Section *lender; // it also has that section's options
  const struct Section *named;  // that of [section.NAME], if it may also stand without a name
  bool is_op;                   // it begins an Op, and a config has one such
  bool is_named;                // it is written [section.NAME], and there may be many
} Section;

typedef struct {
  bool is_auto;
  bool is_formula;
  bool is_part;    // of an integrand: a formula that depends on the point, and so has no number
  bool stays_real; // it replaced a real in a live plan, so it is one even if it is whole
  uint64_t count;  // also the index of a word, or a bit for each of several
  Number number;
} Value;

// The sections that a config may have. It ends with NULL.
typedef const Section *const *Schema;

// "no" is word 0 and "yes" word 1.
extern const char *const switch_words[];

// At least one number, between commas, semicolons or blanks. The caller frees them.
Status option_parse_list(const char *text, Number **numbers, size_t *count);
// The length of the text before the first comma or closing bracket that no bracket encloses.
size_t option_item_length(const char *text);
// For a comma between items: an error if it reads as the one in 1,024.
Status option_check_comma(const char *comma);
Status option_parse(const Option *option, const char *text, Value *value);

#endif
