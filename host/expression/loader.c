#include "host/expression/loader.h"

Type variables_widest(const Variables *variables) {
  Type widest = variables->types[0];
  for (unsigned i = 1; i < variables->count; i++)
    widest = type_size(variables->types[i]) > type_size(widest) ? variables->types[i] : widest;
  return widest;
}

size_t variables_bytes(const Variables *variables) {
  size_t bytes = 0;
  for (unsigned i = 0; i < variables->count; i++)
    bytes += type_size(variables->types[i]);
  return bytes;
}

int variables_key(const Variables *variables) {
  int number = (int)variables->count - 1;
  while (number >= 0 && variables->meanings[number] != MEANS_KEY)
    number--;
  return number;
}

Scope loader_scope(const Loader *loader) {
  Scope scope = {.real = loader->real,
                 .types = loader->input_values,
                 .meanings = loader->inputs.meanings,
                 .texts = loader->texts};
  for (unsigned i = 0; i < loader->inputs.count; i++)
    scope.variables[i] = loader->inputs.names[i];
  return scope;
}

Status loader_open(Loader *loader, const Variables *inputs, const Config *config, Code *code) {
  *loader = (Loader){*inputs, .element = variables_widest(inputs), .texts = &code->texts};
  bool has_real = false, has_f64 = false;
  for (unsigned i = 0; i < inputs->count; i++) {
    Type type = inputs->types[i];
    loader->input_values[i] = type_is_real(type) ? type_real(type) : type == U64 ? U64 : I64;
    has_real |= type_is_real(type);
    has_f64 |= type == F64;
  }
  loader->real = has_real && !has_f64 ? F32 : F64;
  code->reads_inputs = true;
  code->has_narrow_values = type_size(loader->element) <= 2;
  const Setting *where = config_find_op_key(config, "where");
  return where ? expression_parse(&loader->where, where, loader_scope(loader)) : OK;
}

Status loader_add_step(Loader *loader, const Setting *setting, int step) {
  if (loader->value_count == MOST_VALUES)
    return REFUSE(setting, "one pass takes at most %d different expressions of the inputs",
                  MOST_VALUES);
  loader->steps[loader->value_count] = step;
  loader->values[loader->value_count++] = loader->map.steps[step].type;
  return OK;
}

Status loader_add(Loader *loader, const Setting *setting, const char *text) {
  int step;
  TRY(expression_extend(&loader->map, setting, text, loader_scope(loader), &step));
  return loader_add_step(loader, setting, step);
}

Status loader_add_input(Loader *loader, const Setting *setting, int number) {
  int step;
  TRY(expression_add_variable(&loader->map, number, loader->input_values[number], &step));
  return loader_add_step(loader, setting, step);
}

Status loader_add_map(Loader *loader, const Config *config) {
  const Setting *map = config_find_op_key(config, "map");
  return loader_add(loader, map ? map : config_op(config),
                    map ? map->text : loader->inputs.names[0]);
}

Status loader_add_any(Loader *loader, const Config *config) {
  return loader_add_input(loader, config_op(config), 0);
}

void loader_imply_x_without_map(const Config *config, InputNames *names) {
  if (!config_find_op_key(config, "map"))
    input_names_add(names, "x", 1, NULL);
}

static void define_group_values(const Loader *loader, Code *code) {
  code_define(code, "GROUP_VALUE_COUNT", "%u", loader->group_values.count);
  text_printf(&code->macros, "#define GROUP_VALUES(X)");
  for (const Step *step = loader->map.steps; step < loader->map.steps + loader->map.length; step++)
    if (step->op == VARIABLE && *step->operands >= MOST_INPUTS)
      text_printf(&code->macros, " X(%d, %d)", *step->operands, *step->operands - MOST_INPUTS);
  text_printf(&code->macros, "\n");
}

void loader_define(Loader *loader, Code *code) {
  const Variables *inputs = &loader->inputs;
  if (loader_is_plain(loader))
    expression_free(&loader->map);
  if (loader->group_values.count)
    define_group_values(loader, code);
  if (inputs->count > 1) {
    code_define(code, "INPUT_COUNT", "%u", inputs->count);
    text_printf(&code->macros, "#define INPUTS(X)");
    for (unsigned i = 0; i < inputs->count; i++)
      text_printf(&code->macros, " X(%u, %s)", i, type_cuda_name(inputs->types[i]));
    text_printf(&code->macros, "\n");
  }
  if (loader->where.steps)
    code_define_expression(code, "WHERE", &loader->where);
  int steps[MOST_VALUES] = {0};
  for (unsigned i = 0; loader->map.steps && i < loader->value_count; i++)
    steps[i] = loader->kernels_skip_last[i] ? *loader->map.steps[loader->steps[i]].operands
                                            : loader->steps[i];
  if (loader->value_count > 1)
    code_define_tuple(code, "MAP", &loader->map, steps, loader->value_count);
  else if (loader->map.steps)
    code_define_expression(code, "MAP", &(Expression){loader->map.steps, steps[0] + 1});
}

void loader_free(Loader *loader) {
  expression_free(&loader->where);
  expression_free(&loader->map);
}

// Gives how many elements follow that one in its row, itself included.
static uint64_t locate(const Operands *operands, const Operand *array, uint64_t position,
                       int64_t *offset) {
  uint64_t left = operands->rank > 1
                      ? operands->lengths->value - position % operands->lengths->value
                      : UINT64_MAX;
  unsigned axis = 0;
  for (*offset = 0; axis + 1 < operands->rank; position /= operands->lengths[axis++].value)
    *offset += (int64_t)(position % operands->lengths[axis].value) * array->strides[axis];
  *offset += (int64_t)position * array->strides[axis];
  return left;
}

static void read_operand(const Loader *loader, Elements elements, unsigned input, uint64_t first,
                         size_t count, Lane *lanes) {
  const Operands *operands = elements.operands;
  const Operand *array = &operands->arrays[input];
  Type type = loader->inputs.types[input];
  uint64_t gathered[MOST_ITEMS], size = type_size(type);
  for (size_t done = 0; done < count;) {
    uint64_t index = elements.is_listed ? ((const uint64_t *)elements.data)[first + done]
                                        : ((uintptr_t)elements.data - OPERANDS_ADDRESS) /
                                                  type_size(loader->element) +
                                              first + done;
    int64_t offset;
    uint64_t in_row = locate(operands, array, operands->origin + index, &offset);
    size_t end = done + (elements.is_listed ? 1 : MIN(in_row, count - done));
    if (end - done == count && *array->strides == 1) {
      lanes_read(type, address_pointer(array->address + (uint64_t)offset * size), count, lanes);
      return;
    }
    // The columns of a table come row by row.
    uint64_t at = array->address + (uint64_t)offset * size, step = (uint64_t)*array->strides * size;
    for (; size == sizeof *gathered && done < end; done++, at += step)
      memcpy(&gathered[done], address_pointer(at), sizeof *gathered);
    for (; done < end; done++, at += step)
      set_bits_at(type, gathered, done, bits_at(type, address_pointer(at), 0));
  }
  lanes_read(type, gathered, count, lanes);
}

// Without a branch, which half of the elements would mispredict.
static size_t keep_selected(const Loader *loader, Lane *const *inputs, size_t count,
                            uint16_t *places) {
  Lane truths[MOST_ITEMS];
  expression_evaluate_lanes(&loader->where, (const Lane *const *)inputs, count, truths);
  uint64_t mask = truth_mask(expression_type(&loader->where));
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    inputs[0][kept] = inputs[0][i];
    places[kept] = (uint16_t)i;
    kept += (truths[i].bits & mask) != 0;
  }
  for (unsigned input = 1; input < loader->inputs.count; input++)
    for (size_t i = 0; i < kept; i++)
      inputs[input][i] = inputs[input][places[i]];
  return kept;
}

static void read_group_values(const GroupValues *values, Elements elements, size_t count,
                              Lane (*lanes)[MOST_ITEMS], Lane **variables) {
  for (unsigned k = 0; k < values->count; k++) {
    variables[k] = lanes[k];
    for (size_t i = 0; values->of[k] && i < count; i++) {
      uint64_t group = elements.groups ? elements.groups[i] : elements.group;
      lanes[k][i].real = group < values->groups ? values->of[k][group] : 0;
    }
  }
}

void loader_read(const Loader *loader, Elements elements, uint64_t first, uint64_t end,
                 Items *items) {
  size_t count = MIN(end - first, MOST_ITEMS);
  Lane lanes[MAX(loader->inputs.count + loader->group_values.count, 1)][MOST_ITEMS],
      *inputs[MOST_INPUTS + MOST_GROUP_VALUES], *values[MOST_VALUES];
  inputs[0] = loader->map.steps ? lanes[0] : items->values;
  for (unsigned i = 0; elements.operands && i < loader->inputs.count; i++)
    read_operand(loader, elements, i, first, count, inputs[i] = lanes[i]);
  if (!elements.operands)
    lanes_read(loader->element, (const char *)elements.data + first * type_size(loader->element),
               count, inputs[0]);
  items->count = loader->where.steps ? keep_selected(loader, inputs, count, items->places) : count;
  for (uint16_t i = 0; !loader->where.steps && i < (uint16_t)count; i++)
    items->places[i] = i;
  for (unsigned i = 0; i < loader->value_count; i++) {
    values[i] = items[i].values;
    items[i].count = items->count;
    if (i)
      memcpy(items[i].places, items->places, items->count * sizeof *items->places);
  }
  read_group_values(&loader->group_values, elements, items->count, lanes + loader->inputs.count,
                    inputs + MOST_INPUTS);
  if (loader->map.steps)
    expression_evaluate_steps(&loader->map, (const Lane *const *)inputs, items->count,
                              loader->steps, loader->value_count, values);
}
