/* The parts that the JSON of reports and of comparisons have in common. */
#ifndef TP_SINKS_COMMON_JSON_H
#define TP_SINKS_COMMON_JSON_H

#include "base/json_writer.h"
#include "profile/measure.h"

/* Starts a document with `event`, `weight` and `unit`. */
struct tp_json_writer *tp_json_document(const struct tp_profile *profile,
                                        const struct tp_measure *measure, FILE *file);

/* Rounds to a thousandth. */
double tp_rounded(double value);

/* Adds `losses`, ends the document and releases the writer. */
void tp_json_finish(struct tp_json_writer *json, const struct tp_loss_counters *losses);

#endif
