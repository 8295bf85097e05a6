/* Reads the code events that V8 writes to the data source dev.v8.code.
 *
 * An isolate, one instance of V8, has a range for the code that it makes and a blob of built-in
 * code, which may lie inside that range. These become JIT caches. Wasm code lies outside both, and
 * is loaded all the same. The interpreter's bytecode also lies outside, on the heap; the CPU
 * never runs it, so it is only counted. */
#ifndef TP_SOURCES_PERFETTO_V8_H
#define TP_SOURCES_PERFETTO_V8_H

#include "base/ranges.h"
#include "sources/common/kit.h"
#include "sources/perfetto/sequence.h"

/* Set `kit` and zero the rest. */
struct tp_perfetto_v8 {
    struct tp_kit *kit;

    TP_VEC(struct tp_perfetto_v8_process) processes;
    struct tp_map process_indexes; /* by pid */
    struct tp_buffer item;
};

void tp_perfetto_add_isolate(struct tp_perfetto_v8 *v8, const Perfetto__InternedV8Isolate *isolate);

/* Reads a payload of any of V8's five kinds. `time` is the packet's. */
void tp_perfetto_read_v8(struct tp_perfetto_v8 *v8, const struct tp_perfetto_sequence *sequence,
                         struct tp_time time, uint32_t kind, const void *message);

/* After the last packet: writes the caches, and then each item of the timeline in turn. */
void tp_perfetto_write_caches(const struct tp_perfetto_v8 *v8, struct tp_writer *out);
void tp_perfetto_write_code(struct tp_perfetto_v8 *v8, int64_t ts, struct tp_cursor item,
                            struct tp_writer *out);

void tp_perfetto_v8_deinit(struct tp_perfetto_v8 *v8);

#endif
