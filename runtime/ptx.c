#include "runtime/ptx.h"

#include <ctype.h>
#include <stdlib.h>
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

static bool are_equal(Token a, Token b) {
  return a.end - a.start == b.end - b.start &&
         memcmp(a.start, b.start, (size_t)(a.end - a.start)) == 0;
}

// The kernel loads it into a register, as in `%rd1, [name]`, and converts that to an address.
static bool is_followed(Token name) {
  Token token = name, before[3] = {name, name, name}, loaded = {0};
  for (bool converts = false; advance(&token) && !is(token, ".entry");) {
    if (are_equal(token, name) && is(before[0], "["))
      loaded = before[2];
    if (converts && loaded.start && is(before[0], ",") && are_equal(token, loaded))
      return true;
    converts = is(token, "cvta") || (converts && !is(token, ";"));
    before[2] = before[1];
    before[1] = before[0];
    before[0] = token;
  }
  return false;
}

// From its .param up to the comma or the bracket after it.
static Parameter read_parameter(Token *token) {
  Parameter parameter = {0};
  Token name = *token;
  bool is_pointer = false;
  while (advance(token) && !is(*token, ",") && !is(*token, ")")) {
    const char *at = token->start;
    is_pointer |= is(*token, ".ptr");
    if (*at == '.' && at[1] && strchr("bsuf", at[1]) && isdigit((unsigned char)at[2]))
      parameter = (Parameter){strtoul(at + 2, NULL, 10) / 8, at[1] == 'b'   ? PARAMETER_BYTES
                                                             : at[1] == 'f' ? PARAMETER_REAL
                                                                            : PARAMETER_INTEGER};
    else if (*at == '[')
      parameter.bytes *= strtoul(at + 1, NULL, 10);
    else if (is_in_name(*at) && !isdigit((unsigned char)*at))
      name = *token;
  }
  if (is_pointer || (parameter.bytes == 8 && is_followed(name)))
    parameter.kind = PARAMETER_POINTER;
  return parameter;
}

bool ptx_read_parameters(const char *ptx, const char *symbol, Parameter *parameters, size_t most,
                         size_t *count) {
  Token token = {ptx, ptx};
  do
    if (!advance(&token))
      return false;
  while (!(is(token, ".entry") && advance(&token) && is(token, symbol)));
  *count = 0;
  if (advance(&token) && is(token, "("))
    while (!is(token, ")") && advance(&token))
      if (is(token, ".param") && (*count)++ < most)
        parameters[*count - 1] = read_parameter(&token);
  return true;
}

static void list_token(Token token, Text *list) {
  text_printf(list, "%s%.*s", list->size ? ", " : "", (int)(token.end - token.start), token.start);
}

void ptx_list_kernels(const char *ptx, Text *list) {
  for (Token token = {ptx, ptx}; advance(&token);)
    if (is(token, ".entry") && advance(&token))
      list_token(token, list);
}

// Moves to the bracket after the next kernel's name. That name is the last before a bracket, but
// for attributes such as __launch_bounds__.
static bool find_kernel(Token *token, Token *name) {
  bool is_sought = false;
  for (*name = *token; advance(token); *name = *token) {
    is_sought |= is(*token, "__global__");
    if (is_sought && is(*token, "(") && is_in_name(*name->start) &&
        strncmp(name->start, "__", 2) != 0)
      return true;
  }
  return false;
}

void source_list_kernels(const char *source, Text *list) {
  for (Token token = {source, source}, name; find_kernel(&token, &name);)
    list_token(name, list);
}

void source_list_parameters(const char *source, const char *kernel, Strings *names) {
  Token token = {source, source}, name;
  do
    if (!find_kernel(&token, &name))
      return;
  while (!is(name, kernel));
  for (int depth = 1; depth && advance(&token);) {
    depth += (strchr("(<[", *token.start) != NULL) - (strchr(")>]", *token.start) != NULL);
    if (!depth || (depth == 1 && is(token, ",")))
      strings_add(names, "%.*s", (int)(name.end - name.start), name.start);
    else if (depth == 1 && is_in_name(*token.start))
      name = token;
  }
}
