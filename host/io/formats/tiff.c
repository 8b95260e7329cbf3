// TIFF: pages of one kind are a stack, and each stack is a part.
#include "host/io/formats/format.h"
#include "host/io/formats/tiff_page.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_STACKS = 4096, MOST_CHANNELS = 4, BEST_RATIO = 4096 }; // the last is LZW's
#define LARGEST_BAND ((uint64_t)1 << 31)                           // bytes; it is held whole

// A part's details have one for each page.
typedef struct {
  uint64_t directory;
  uint64_t start; // of its samples, if they are stored as they are and in order; else 0
} Place;

typedef struct {
  Page first;
  Text places;
} Stack;

typedef struct {
  Source *source;
  TiffFile *file;
  uint64_t stated_pages; // by the description of the first page; else 0
  Stack *stacks;
  size_t count;
} Survey;

static Status read_page(const Part *part, Place place, Cursor *cursor, Sink *sink) {
  if (place.start) {
    Part stored = *part;
    stored.start = place.start;
    return stored_read(&stored, cursor, sink);
  }
  TiffFile *file;
  Status status = tiff_take(cursor, &file);
  if (status == OK)
    status = tiff_turn_to(file, place.directory);
  if (status == OK && (tiff_type(file->page.kind) != part->type ||
                       page_row_elements(&file->page) * file->page.kind.height != part->period))
    status = FAIL(INVALID, "%s: it changed while being read", part_name(part));
  return handle_keep(file, status == OK ? tiff_decode_page(file, sink) : status);
}

static Status read_pages(const Part *part, Cursor *cursor, Sink *sink) {
  uint64_t page_bytes = part->period * type_size(part->type);
  const Place *place = (const Place *)part->details + sink->skip / page_bytes;
  for (sink->skip %= page_bytes; sink->wanted; sink->skip = 0) {
    uint64_t later = sink->wanted - MIN(sink->wanted, page_bytes - sink->skip);
    sink->wanted -= later;
    TRY(read_page(part, *place++, cursor, sink));
    sink->wanted = later;
  }
  return OK;
}

static bool has_known_ratio(uint16_t compression) {
  return compression == TIFF_LZW || compression == TIFF_DEFLATE ||
         compression == TIFF_OLD_DEFLATE || compression == TIFF_PACKBITS;
}

static Status check_size(const Page *page, const char *name) {
  Wide row = (Wide)page_row_elements(page) * type_size(tiff_type(page->kind));
  uint32_t rows = page_goes_by_rows(page) ? 1 : page->block_height;
  if (row * MIN(rows, page->kind.height) > LARGEST_BAND ||
      (Wide)page->row_bytes * rows > LARGEST_BAND || row * page->kind.height > INT64_MAX ||
      (Wide)page->blocks_across * page->blocks_down * page->planes > UINT32_MAX)
    return FAIL(INVALID,
                "%s: a page claims %u x %u pixels in pieces of %u x %u; the limit for a row of "
                "strips or tiles is 2 GiB",
                name, page->kind.width, page->kind.height, page->block_width, page->block_height);
  return OK;
}

// Checks that the file has room for each block, and finds where the page's samples start.
static Status place_page(TiffFile *file, Place *place) {
  const Page *page = &file->page;
  const Source *source = file->handle.source;
  bool is_raw = page->compression == TIFF_UNCOMPRESSED;
  bool is_plain = is_raw && !page->is_tiled && page->planes == 1 && page->kind.bits % 8 == 0 &&
                  page->has_high_bit_first;
  uint64_t start = libtiff.TIFFGetStrileOffset(file->tiff, 0), next = start;
  for (uint32_t i = 0; i < page->blocks_across * page->blocks_down * page->planes; i++) {
    uint64_t at = libtiff.TIFFGetStrileOffset(file->tiff, i),
             stored = libtiff.TIFFGetStrileByteCount(file->tiff, i);
    uint64_t bytes =
        page->row_bytes *
        (page->is_tiled ? page->block_height : page_band_rows(page, i % page->blocks_down));
    uint64_t least = is_raw                               ? bytes
                     : has_known_ratio(page->compression) ? bytes / BEST_RATIO + 1
                                                          : 1;
    // Even an absent block has an entry of four bytes or more in the directory.
    if (at || stored ? (Wide)at + stored > source->size || stored < least : i > source->size / 4)
      return FAIL(INVALID,
                  "%s: cut short or damaged: a %s of %" PRIu64
                  " bytes is said to be stored in %" PRIu64 " from byte %" PRIu64
                  ", and the file has %" PRIu64,
                  source->name, page->is_tiled ? "tile" : "strip", bytes, stored, at, source->size);
    is_plain &= at == next;
    next = at + bytes;
  }
  *place = (Place){page->directory, is_plain ? start : 0};
  return OK;
}

static bool are_alike(const Page *a, const Page *b) {
  return a->is_preview == b->is_preview && a->kind.width == b->kind.width &&
         a->kind.height == b->kind.height && a->kind.samples == b->kind.samples &&
         tiff_type(a->kind) == tiff_type(b->kind);
}

static Status add_page(Survey *survey) {
  const Page *page = &survey->file->page;
  Place place;
  TRY(tiff_describe_page(survey->file));
  TRY(check_size(page, survey->source->name));
  TRY(place_page(survey->file, &place));
  size_t i = 0;
  while (i < survey->count && !are_alike(&survey->stacks[i].first, page))
    i++;
  if (i == MOST_STACKS)
    return FAIL(INVALID, "%s: its pages have over %d sizes or types", survey->source->name,
                MOST_STACKS);
  if (i == survey->count)
    survey->stacks[survey->count++] = (Stack){.first = *page};
  text_append(&survey->stacks[i].places, &place, sizeof place);
  return text_check(&survey->stacks[i].places);
}

// ImageJ past 4 GiB, and tifffile on request, give a stack one directory and state its length.
static uint64_t stated_pages(const TiffFile *file) {
  const char *text = NULL;
  if (!libtiff.TIFFGetFieldDefaulted(file->tiff, TAG_DESCRIPTION, &text) || !text)
    return 0;
  const char *images = strstr(text, "\nimages=");
  if (strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0)
    return images ? strtoull(images + strlen("\nimages="), NULL, 10) : 0;
  cJSON *description = cJSON_Parse(text), *length;
  const cJSON *shape = cJSON_GetObjectItem(description, "shape");
  double count = cJSON_IsTrue(cJSON_GetObjectItem(description, "truncated"));
  cJSON_ArrayForEach(length, shape) { count *= cJSON_GetNumberValue(length); }
  cJSON_Delete(description);
  count /= (double)page_row_elements(&file->page) * file->page.kind.height;
  return count >= 1 && count < 0x1p63 ? (uint64_t)count : 0;
}

static Status walk(Survey *survey) {
  TiffFile *file = survey->file;
  TRY(add_page(survey));
  survey->stated_pages = stated_pages(file);
  while (!libtiff.TIFFLastDirectory(file->tiff))
    TRY(libtiff.TIFFReadDirectory(file->tiff) ? add_page(survey) : tiff_failure(file));
  return OK;
}

// A program that saves one frame of a stack may keep its description.
static uint64_t count_pages(const Survey *survey, const Stack *stack, uint64_t page_bytes) {
  const Place *first = (const Place *)stack->places.data;
  uint64_t count = stack->places.size / sizeof *first;
  if (survey->count > 1 || survey->stated_pages <= count)
    return count;
  if (count == 1 && first->start > first->directory &&
      survey->source->size > first->start + page_bytes + 1)
    return survey->stated_pages;
  warn(&survey->source->warnings,
       "%s: its description speaks of %" PRIu64 " images, but it has %" PRIu64,
       survey->source->name, survey->stated_pages, count);
  return count;
}

static bool are_adjacent(const Stack *stack, uint64_t page_bytes) {
  const Place *places = (const Place *)stack->places.data;
  bool all = places->start;
  for (size_t i = 1; all && i < stack->places.size / sizeof *places; i++)
    all = places[i].start == places[i - 1].start + page_bytes;
  return all;
}

static Status describe(Part *part, PageKind kind, uint64_t pages, size_t series, bool has_name) {
  uint64_t lengths[] = {pages, kind.height, kind.width, kind.samples};
  Shape shape;
  shape_set(&shape, 2 + (pages > 1) + (kind.samples > 1), lengths + (pages == 1));
  part->channels = kind.samples <= MOST_CHANNELS ? kind.samples : 0;
  TRY(part_set_shape(part, &shape));
  char name[32];
  part->stands_alone = has_name;
  return has_name
             ? part_set_name(part, name, (size_t)snprintf(name, sizeof name, "series%zu", series))
             : OK;
}

static Status add_stack(PartList *parts, const Survey *survey, Stack *stack, size_t series,
                        bool has_name) {
  const Page *page = &stack->first;
  uint64_t period = page_row_elements(page) * page->kind.height;
  Part part = {survey->source, read_pages, true, tiff_type(page->kind),
               .big_endian = libtiff.TIFFIsBigEndian(survey->file->tiff)};
  uint64_t page_bytes = period * type_size(part.type),
           pages = count_pages(survey, stack, page_bytes);
  if ((Wide)pages * page_bytes > INT64_MAX)
    return FAIL(INVALID, "%s: the size that it claims is too large to be true",
                survey->source->name);
  part.count = pages * period;
  if (are_adjacent(stack, page_bytes)) {
    part.read = stored_read;
    part.start = ((const Place *)stack->places.data)->start;
    TRY(stored_add(parts, part));
  } else {
    part.period = period;
    part.band = ((const Place *)stack->places.data)->start
                    ? 0
                    : page_row_elements(page) * page_band_rows(page, 0);
    part.details = stack->places.data;
    stack->places = (Text){0};
    TRY(part_add(parts, part));
  }
  return describe(&parts->items[parts->count - 1], page->kind, pages, series, has_name);
}

static Status add_stacks(PartList *parts, const Survey *survey) {
  size_t full = 0, series = 0;
  for (size_t i = 0; i < survey->count; i++)
    full += !survey->stacks[i].first.is_preview;
  for (Stack *stack = survey->stacks; stack < survey->stacks + survey->count; stack++)
    if (!full || !stack->first.is_preview)
      TRY(add_stack(parts, survey, stack, series++, (full ? full : survey->count) > 1));
    else
      warn(
          &survey->source->warnings,
          "%s: its pages of %u x %u pixels are marked as reduced images or masks, and are left out",
          survey->source->name, stack->first.kind.width, stack->first.kind.height);
  return OK;
}

Status tiff_open(PartList *parts, Source *source, const Config *config) {
  (void)config;
  TRY(libtiff_open(source->name));
  Cursor cursor = {.source = source};
  Survey survey = {source, .stacks = malloc(MOST_STACKS * sizeof(Stack))};
  // One that was kept would stand at another page.
  handles_close(source);
  Status status = survey.stacks ? tiff_take(&cursor, &survey.file) : OUT_OF_MEMORY();
  if (status == OK)
    status = walk(&survey);
  status = handle_keep(survey.file, status == OK ? add_stacks(parts, &survey) : status);
  for (size_t i = 0; i < survey.count; i++)
    text_free(&survey.stacks[i].places);
  free(survey.stacks);
  cursor_close(&cursor);
  return status;
}
