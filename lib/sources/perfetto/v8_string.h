/* V8 keeps a string as Latin-1 or as UTF-16, and traces it that way. */
#ifndef TP_SOURCES_PERFETTO_V8_STRING_H
#define TP_SOURCES_PERFETTO_V8_STRING_H

#include "base/buffer.h"
#include "schemas/perfetto.pb-c.h"

/* Appends the string, which may be NULL, as UTF-8. Half a surrogate pair becomes U+FFFD. */
void tp_perfetto_append_v8_string(struct tp_buffer *text, const Perfetto__V8String *string);

#endif
