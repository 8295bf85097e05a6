/* The parts that the JSON of reports and of comparisons have in common. */
#ifndef TP_SINKS_COMMON_JSON_H
#define TP_SINKS_COMMON_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "profile/measure.h"

/* Starts a document with `event`, `weight` and `unit`. */
json_t *tp_json_document(const struct tp_profile *profile, const struct tp_measure *measure);

/* Rounded to a thousandth. */
json_t *tp_json_decimal(double value);

/* Adds `losses`, writes the document and releases it. */
void tp_json_finish(json_t *document, const struct tp_loss_counters *losses, FILE *file);

#endif
