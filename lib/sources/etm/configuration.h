/* What a trace unit's registers say about its packets. `x[a:b]` is an inclusive bit field. */
#ifndef TP_SOURCES_ETM_CONFIGURATION_H
#define TP_SOURCES_ETM_CONFIGURATION_H

#include "base/map.h"
#include "stream/records.h"

static inline uint32_t tp_bits(uint64_t word, unsigned high, unsigned low)
{
    return (uint32_t)(word >> low & ((UINT64_C(2) << (high - low)) - 1));
}

static inline bool tp_bit(uint64_t word, unsigned position)
{
    return (word >> position & 1) != 0;
}

/* Versions compare as numbers: 0x43 is ETMv4.3. */
enum { TP_ETE_VERSION = 0x50 };

struct tp_etm_features {
    unsigned version;
    uint32_t max_speculation;
    unsigned context_id_bytes;
    unsigned vmid_bytes;
    unsigned cycle_counter_bits;
    bool cycle_counts_commit;
    bool transaction_start_is_p0;
    bool has_q_packets;
    bool timestamps_need_marker;
    bool waits_are_waypoints;
    bool has_return_stack;
    bool vmid_is_thread; /* the kernel runs at EL2 */
    bool is_m_profile;
    bool is_armv7_m;
};

/* Fails, saying why, for a unit whose trace cannot be decoded. */
TP_MUST_USE bool tp_etm_features_of(const struct tp_etm_configuration *configuration,
                                    struct tp_etm_features *features, struct tp_error *err);

/* The configurations of one recording or buffer. Zeroed is empty. Release `cpus` after use. */
struct tp_etm_set {
    uint32_t id;
    struct tp_map cpus;
};

/* Give the row its cpu (-1 if unknown), trace id, profile and registers. This fills in the rest,
 * `id` included, and writes it. Fails as tp_etm_features_of() does, and on a CPU's second row. */
TP_MUST_USE bool tp_etm_set_add(struct tp_etm_set *set, struct tp_etm_configuration *configuration,
                                struct tp_writer *out, struct tp_error *err);

#endif
