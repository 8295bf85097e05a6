/* What an ART method trace says in text: its options, threads and methods.
 *
 *     *version
 *     3
 *     clock=dual                                       options, as KEY=VALUE
 *     *threads
 *     21491 TAB main
 *     *methods
 *     0x1468 TAB class TAB name TAB descriptor TAB file [TAB line]
 *     *end
 *
 * A buffered trace starts with this text. The other layouts declare threads and methods one by one,
 * and end with the text as a summary. */
#ifndef TP_SOURCES_ART_KEYS_H
#define TP_SOURCES_ART_KEYS_H

#include "base/map.h"
#include "base/source.h"
#include "stream/records.h"

enum { TP_ART_MICROSECOND = 1000 }; /* in nanoseconds */

enum tp_art_clock { TP_ART_CLOCK_UNNAMED, TP_ART_CLOCK_WALL, TP_ART_CLOCK_CPU, TP_ART_CLOCK_DUAL };

/* Zeroed is empty. The last declaration of an id wins. */
struct tp_art_keys {
    uint64_t version;
    enum tp_art_clock clock;
    bool is_dalvik;
    bool overflowed;      /* the runtime's buffer filled, and later events were lost */
    bool in_microseconds; /* the elapsed time was given in them, and so are layout B's times */
    bool has_elapsed_time;
    uint64_t elapsed_ns;
    uint64_t record_count; /* 0 if not given */
    uint64_t pid;

    struct tp_map method_positions; /* id to index + 1 */
    TP_VEC(struct tp_method) methods;
    struct tp_map thread_positions;
    TP_VEC(const char *) thread_names;
    uint64_t bad_lines;
    struct tp_arena arena;
};

/* Reads key text through its `*end` line. Sets *complete unless the source ends first. */
TP_MUST_USE bool tp_art_read_keys(struct tp_art_keys *keys, struct tp_source *source,
                                  bool *complete, struct tp_error *err);

/* Declares a method from its whole line, or from the part that follows the id. */
void tp_art_add_method_line(struct tp_art_keys *keys, struct tp_cursor line);
void tp_art_add_method(struct tp_art_keys *keys, uint64_t id, struct tp_cursor fields);
void tp_art_add_thread(struct tp_art_keys *keys, uint32_t tid, struct tp_cursor name);

/* NULL if undeclared. Valid until the next declaration. */
const struct tp_method *tp_art_method_of(const struct tp_art_keys *keys, uint64_t id);

/* "" if undeclared. */
const char *tp_art_thread_name(const struct tp_art_keys *keys, uint32_t tid);

void tp_art_keys_deinit(struct tp_art_keys *keys);

#endif
