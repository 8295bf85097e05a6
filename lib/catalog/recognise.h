/* Recognises an input by its content. None of these calls moves the source. */
#ifndef TP_CATALOG_RECOGNISE_H
#define TP_CATALOG_RECOGNISE_H

#include "catalog/entries.h"

/* Returns NULL if the format is unknown. */
const struct tp_format *tp_format_of(struct tp_source *source);

/* Sets *err to say that the source is not `wanted`, such as "an ART method trace", and if possible
 * what it is and which tool reads it. Returns false. */
bool tp_fail_format(struct tp_source *source, const char *wanted, struct tp_error *err);

/* Fails in that way unless the source has this format. */
TP_MUST_USE bool tp_expect_format(struct tp_source *source, const struct tp_format *format,
                                  struct tp_error *err);

#endif
