// What the kernels that put values in order have in common: the format of their keys, and how they
// read a group.
#ifndef GPUPRIM_HOST_ENGINE_QUANTILES_ORDERING_H
#define GPUPRIM_HOST_ENGINE_QUANTILES_ORDERING_H

#include "host/engine/launcher.h"
#include "kernels/common/box.h"

// The fewest bits that tell the loader's value with that number apart.
KeyFormat key_format_of(const Loader *loader, unsigned value);
static inline size_t key_bytes(KeyFormat format) { return format.bits > 32 ? 8 : 4; }

// The same, with its items in the launcher's table.
Quantiles quantiles_on_device(const Job *job, const Launcher *launcher, Quantiles wanted);

// With the macros of ops/order_key.cuh.
Variant ordering_variant(const char *name, unsigned threads, unsigned value, KeyFormat format);

// As in load/group_reader.cuh.
typedef struct {
  unsigned vector;
  bool is_ragged, is_segmented;
  unsigned vectors; // the most that a group has
} GroupReads;

// Without `may_overhang`, groups that vectors do not fit are read an element at a time.
GroupReads group_reads_of(const Job *job, const Box *box, bool may_overhang);
void group_reads_define(Variant *variant, GroupReads reads, unsigned loads);

#endif
