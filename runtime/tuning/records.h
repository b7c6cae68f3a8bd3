/* Tuning records in memory: checking, ordering, joining and finding them. */
#ifndef KILN_RUNTIME_RECORDS_H
#define KILN_RUNTIME_RECORDS_H

#include "kiln/kiln.h"

/* A record that owns its text. */
typedef struct kiln_entry {
  kiln_record record;
  int references;
  bool parsed; /* if not, this build does not know its problem, which stays as it was written */
  char text[];
} kiln_entry;

/* Zeros are an empty list. Sorted, it goes by device, problem, time and instance. */
typedef struct kiln_records {
  kiln_entry **entries;
  size_t count, capacity;
} kiln_records;

kiln_status kiln_record_validate(const kiln_record *record);
bool kiln_record_is_for(const kiln_record *record, const kiln_device *device);
/* The record's instance, if it is there and supports the problem. */
kiln_status kiln_record_instance(const kiln_device *device, const kiln_problem *problem,
                                 const kiln_options *options, const kiln_record *record,
                                 const kiln_instance **instance);

/* Appends a copy of a valid record, with its problem's key for its problem. `known`, which is
 * sorted or NULL, saves parsing those that it has. If the problem does not parse, the error says
 * why, though the call succeeds. */
kiln_status kiln_records_append(kiln_records *records, const kiln_record *record,
                                const kiln_records *known);
/* Of those for one device, problem and instance, only the fastest stays. */
void kiln_records_sort(kiln_records *records);
void kiln_records_free(kiln_records *records);

/* Which old records give way to a new one for the same device and problem. */
typedef enum kiln_yield {
  KILN_YIELD_SLOWER,   /* its instance's, if that is slower; else the new one goes */
  KILN_YIELD_INSTANCE, /* its instance's */
  KILN_YIELD_PROBLEM   /* all */
} kiln_yield;

/* The rest need sorted lists. `joined` starts empty, and shares the others' entries. */
kiln_status kiln_records_join(const kiln_records *old, const kiln_records *added, kiln_yield yield,
                              kiln_records *joined);
/* As kiln_tuning_find. */
const kiln_record *kiln_records_find(const kiln_records *records, const kiln_device *device,
                                     const kiln_problem *problem, size_t index);

int kiln_compare_devices(const kiln_record *a, const kiln_record *b);

#endif
