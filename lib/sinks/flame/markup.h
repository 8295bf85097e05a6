/* Names from a trace as text in HTML and SVG. */
#ifndef TP_SINKS_FLAME_MARKUP_H
#define TP_SINKS_FLAME_MARKUP_H

#include <stdio.h>

/* Writes `text` so that it is only text, in an element or in a quoted attribute. */
void tp_write_escaped(FILE *file, const char *text);

#endif
