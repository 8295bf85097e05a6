/* Reads ftrace's text, bare or in one of its wrappers:
 *
 *   atrace      prints some progress, the line `TRACE:`, and the text; with -z, as a zlib stream
 *   systrace    puts it in a <script class="trace-data"> element of the viewer's page, with other
 *               such elements for JSON and for the output of ps
 *               (its first versions used the JavaScript string `linuxPerfData`) */
#ifndef TP_SOURCES_SYSTRACE_TOKENIZE_H
#define TP_SOURCES_SYSTRACE_TOKENIZE_H

#include "stream/input.h"

TP_MUST_USE bool tp_systrace_tokenize(struct tp_input *input, struct tp_error *err);

#endif
