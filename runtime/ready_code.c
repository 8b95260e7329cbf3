#include "runtime/ready_code.h"

#include "runtime/files.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

enum { LARGEST_CODE = 1 << 28 };

static bool has_extension(const char *path, const char *extension) {
  return strcasecmp(file_extension(path), extension) == 0;
}

bool ready_code_is_named(const char *path) {
  return has_extension(path, "ptx") || has_extension(path, "cubin");
}

static bool holds(const Text *file, uint64_t offset, uint64_t bytes) {
  return offset <= file->size && bytes <= file->size - offset;
}

static bool copy_row(const Text *file, uint64_t table, size_t index, size_t bytes, void *row) {
  if (!holds(file, table, (index + 1) * bytes))
    return false;
  memcpy(row, file->data + table + index * bytes, bytes);
  return true;
}

// Shared memory has a section that takes no room in the file; some have a type of NVIDIA's own.
static bool takes_room(const Elf64_Shdr *section) {
  return section->sh_type != SHT_NOBITS &&
         !(section->sh_type >= SHT_LOPROC && section->sh_flags & SHF_WRITE);
}

static bool is_whole_elf(const Text *file) {
  Elf64_Ehdr header;
  Elf64_Shdr section;
  Elf64_Phdr part;
  bool whole = copy_row(file, 0, 0, sizeof header, &header) &&
               header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_shstrndx < header.e_shnum &&
               header.e_shentsize == sizeof section &&
               (!header.e_phnum || header.e_phentsize == sizeof part);
  for (size_t i = 0; whole && i < header.e_shnum; i++)
    whole = copy_row(file, header.e_shoff, i, sizeof section, &section) &&
            (!takes_room(&section) || holds(file, section.sh_offset, section.sh_size));
  for (size_t i = 0; whole && i < header.e_phnum; i++)
    whole = copy_row(file, header.e_phoff, i, sizeof part, &part) &&
            holds(file, part.p_offset, part.p_filesz);
  return whole;
}

static Status check_cubin(const char *path, const Text *file) {
  if (strncmp(file->data, ELFMAG, MIN(file->size, SELFMAG)) != 0)
    return FAIL(INVALID, "%s is no cubin: make one with nvcc -cubin", path);
  return is_whole_elf(file) ? OK : FAIL(INVALID, "%s is cut short or damaged: make it again", path);
}

// The driver goes by the first bytes, and would take a binary under this name on trust.
static Status check_ptx(const char *path, Text *file) {
  if (strncmp(file->data, "\xef\xbb\xbf", 3) == 0)
    memset(file->data, ' ', 3);
  size_t length = strlen(file->data);
  if (length + 1 < file->size || !strchr(" \t\r\n/.#", *file->data) || !length)
    return FAIL(INVALID, "%s is no PTX text: make it with nvcc -ptx", path);
  file->size = length;
  return OK;
}

Status ready_code_read(const char *path, Binary *binary) {
  bool is_ptx = has_extension(path, "ptx");
  Text *file = &binary->artifacts[is_ptx ? ARTIFACT_PTX : ARTIFACT_CUBIN];
  int error = file_read(path, LARGEST_CODE, file);
  if (error)
    return FAIL(error == ENOMEM ? FAILED : INVALID, "cannot read %s: %s", path, strerror(error));
  return is_ptx ? check_ptx(path, file) : check_cubin(path, file);
}
