#include "runtime/ptx.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  const char *start, *end;
} Token;

static const char *past(const char *at, const char *closer) {
  const char *found = strstr(at, closer);
  return found ? found + strlen(closer) : at + strlen(at);
}

static const char *past_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n\f\v");
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
      return at;
    at = past(at + 2, at[1] == '/' ? "\n" : "*/");
  }
}

static bool is_in_name(char letter) {
  return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter == '%';
}

// A name, a .directive, a string or one sign; false at the end of the text.
static bool advance(Token *token) {
  const char *start = past_blanks(token->end), *end = start + (*start != '\0');
  if (*start == '"')
    end = past(end, "\"");
  else if (*start == '.' || is_in_name(*start))
    while (is_in_name(*end))
      end++;
  *token = (Token){start, end};
  return end > start;
}

static bool is(Token token, const char *text) {
  size_t length = (size_t)(token.end - token.start);
  return strlen(text) == length && memcmp(token.start, text, length) == 0;
}

bool ptx_count_parameters(const char *ptx, const char *symbol, size_t *count) {
  Token token = {ptx, ptx};
  do
    if (!advance(&token))
      return false;
  while (!(is(token, ".entry") && advance(&token) && is(token, symbol)));
  *count = 0;
  if (advance(&token) && is(token, "("))
    while (advance(&token) && !is(token, ")"))
      *count += is(token, ".param");
  return true;
}
