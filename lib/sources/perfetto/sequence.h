/* The state that the packets of one writer share: interned data, defaults and running values.
 *
 * A sequence starts invalid. A packet that clears its state makes it valid, and one that follows
 * a loss makes it invalid again. Packets that need the state are skipped until the next clear. */
#ifndef TP_SOURCES_PERFETTO_SEQUENCE_H
#define TP_SOURCES_PERFETTO_SEQUENCE_H

#include "base/map.h"
#include "schemas/perfetto.pb-c.h"
#include "sources/perfetto/clocks.h"
#include "sources/perfetto/packets.h"

/* The fields of InternedData. Each has its own ids. */
enum tp_perfetto_table {
    TP_PERFETTO_EVENT_CATEGORIES = 1,
    TP_PERFETTO_EVENT_NAMES = 2,
    TP_PERFETTO_FUNCTION_NAMES = 5,
    TP_PERFETTO_FRAMES = 6,
    TP_PERFETTO_CALLSTACKS = 7,
    TP_PERFETTO_BUILD_IDS = 16,
    TP_PERFETTO_MAPPING_PATHS = 17,
    TP_PERFETTO_SOURCE_PATHS = 18,
    TP_PERFETTO_MAPPINGS = 19,
    TP_PERFETTO_KERNEL_SYMBOLS = 26,
    TP_PERFETTO_V8_FUNCTION_NAMES = 31,
    TP_PERFETTO_V8_FUNCTIONS = 32,
    TP_PERFETTO_V8_SCRIPTS = 33,
    TP_PERFETTO_V8_WASM_SCRIPTS = 34,
    TP_PERFETTO_V8_ISOLATES = 35,
};

struct tp_perfetto_interned {
    const void *message;
    enum tp_perfetto_table table;
    uint32_t resolved; /* caches the id that its reader gave it; 0 until then */
};

struct tp_perfetto_sequence {
    uint32_t number;                          /* from 1 */
    const struct tp_perfetto_sequence *outer; /* searched if this lacks an entry; usually NULL */
    bool seen;
    bool valid;
    bool has_ftrace;
    bool has_track_events; /* since its last loss */
    struct tp_time last_event_time;

    /* These are reset when the sequence is cleared. */
    TP_VEC(struct tp_perfetto_interned) interned;
    struct tp_map interned_indexes;
    struct tp_arena arena;
    const Perfetto__TracePacketDefaults *defaults; /* never NULL */
    struct tp_arena defaults_arena;
    struct tp_map counters;      /* an incremental counter's value, by its track's uuid */
    struct tp_map real_counters; /* the same, as the bits of a double */

    /* These come from the latest thread descriptor. */
    bool has_thread;
    bool has_running_times;
    int32_t pid;
    int32_t tid;
    uint64_t monotonic_us;
    uint64_t thread_time_us;
};

/* Zeroed is empty. */
struct tp_perfetto_sequences {
    TP_VEC(struct tp_perfetto_sequence) list;
    struct tp_map numbers; /* by sequence id */
    struct tp_perfetto_sequence *latest;
    uint32_t latest_id;
    uint64_t entry_count; /* of all interned data */
};

/* Applies a packet's flags, defaults and interned data to its sequence, and returns that, valid
 * until the next call. The packet's new entries are those from *first_new on. */
struct tp_perfetto_sequence *tp_perfetto_enter_sequence(struct tp_perfetto_sequences *sequences,
                                                        const struct tp_perfetto_packet *packet,
                                                        size_t *first_new,
                                                        struct tp_losses *losses);

/* Returns NULL if there is no such entry. */
struct tp_perfetto_interned *tp_perfetto_find_interned(const struct tp_perfetto_sequence *sequence,
                                                       enum tp_perfetto_table table, uint64_t iid);

/* The same, for the message alone. */
const void *tp_perfetto_find_message(const struct tp_perfetto_sequence *sequence,
                                     enum tp_perfetto_table table, uint64_t iid);

/* Returns false if the entry is malformed. When an iid repeats, the first entry wins. */
bool tp_perfetto_add_interned(struct tp_perfetto_sequence *sequence, uint32_t table,
                              struct tp_cursor entry);

/* Leaves it zeroed. */
void tp_perfetto_sequence_deinit(struct tp_perfetto_sequence *sequence);

void tp_perfetto_sequences_deinit(struct tp_perfetto_sequences *sequences);

#endif
