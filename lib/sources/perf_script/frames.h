/* The lines of a call chain, leaf first:
 *
 *   ADDRESS SYMBOL+0xOFFSET (BINARY)
 *   ADDRESS SYMBOL+0xOFFSET (inlined)     inlined into the next line, which has the same address
 *     FILE:LINE                           with -F +srcline; `(inlined)` then moves to this line
 *
 * The same lines repeat many times, so each is parsed once and then found by its text.
 *
 * ADDRESS is an offset in the file or an address in memory, depending on perf's version and
 * options, and no build id says which file it was. So frames get no `rel_pc`, and nothing is ever
 * looked up in this machine's binaries. */
#ifndef TP_SOURCES_PERF_SCRIPT_FRAMES_H
#define TP_SOURCES_PERF_SCRIPT_FRAMES_H

#include "base/cursor.h"
#include "base/intern.h"
#include "sources/common/named_stacks.h"
#include "sources/jit/names.h"

enum { TP_SCRIPT_GUESSES = 1 << 16 };

/* Set `out` and zero the rest. */
struct tp_script_frames {
    struct tp_writer *out;
    bool has_binaries;

    struct tp_interner texts;
    struct tp_interner strings;
    TP_VEC(struct tp_script_line) lines;  /* by id in `texts`, minus 1 */
    TP_VEC(struct tp_script_entry) chain; /* of the sample that is being read */

    /* By a hash of a chain's last two lines: the line that followed them last time, and probably
     * will again. Comparing with it costs less than looking the next line up. */
    TP_VEC(uint32_t) guesses;

    struct tp_interner location_keys;
    TP_VEC(struct tp_named_frame) locations; /* by id in `location_keys`, minus 1 */
    TP_VEC(uint32_t) stack;                  /* indexes in `locations` */

    struct tp_buffer scratch;
    struct tp_jit_names jit_names;
};

/* Adds a line to the chain if it has been seen before. */
bool tp_add_known_script_frame(struct tp_script_frames *frames, const void *text, size_t size);

/* The same for the indented, whole lines at the start of `text`. Returns how many it took. */
size_t tp_take_known_script_frames(struct tp_script_frames *frames, struct tp_cursor *text);

/* These add a line to the chain, or return false if it is something else. */
bool tp_add_script_frame(struct tp_script_frames *frames, const char *text);
bool tp_add_script_source_line(struct tp_script_frames *frames, const char *text);

/* Empties the chain into `stack`, writing the rows of new frames. */
void tp_end_script_chain(struct tp_script_frames *frames);

void tp_script_frames_deinit(struct tp_script_frames *frames);

#endif
