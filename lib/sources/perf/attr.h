/* The events of a recording: what each measures, and which fields its records have. */
#ifndef TP_SOURCES_PERF_ATTR_H
#define TP_SOURCES_PERF_ATTR_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/text.h"

enum { TP_PERF_TYPE_SOFTWARE = 1, TP_PERF_BPF_OUTPUT = 10 };

/* Where a sample's leading fields are, in bytes from the start of its body. */
struct tp_perf_layout {
    uint8_t ip;
    uint8_t tid;
    uint8_t time;
    uint8_t id; /* IDENTIFIER, or else ID */
    uint8_t cpu;
    uint8_t period;
    uint8_t size; /* of all these fields; later ones vary in size */
};

struct tp_perf_attr {
    uint32_t type;
    uint64_t config;
    uint64_t fixed_period; /* 0 if the event is sampled at a frequency */
    uint64_t frequency;    /* in samples a second; 0 with a fixed period */
    uint64_t sample_type;
    struct tp_perf_layout layout;
    uint64_t read_format;
    uint64_t branch_sample_type;
    uint64_t register_mask;
    uint16_t max_stack; /* the most frames in a chain, or 0 for the limit of the system */
    bool precise;       /* the hardware, not the interrupt, gives a sample's address */
    bool inherited;     /* each thread has counters of its own, under the same ids */
    bool has_trailers;
    bool records_switches;
    const char *clock; /* NULL for perf's own */
    const char *name;  /* NULL if the recording stores none */
};

/* Zeroed is empty. */
struct tp_perf_attrs {
    TP_VEC(struct tp_perf_attr) list;
    struct tp_map ids; /* to an index in `list`, plus 1 */
};

/* Adds a perf_event_attr of any version, and the u64 ids of its records. Returns false past
 * TP_MAX_PERF_EVENTS. */
TP_MUST_USE bool tp_perf_add_attr(struct tp_perf_attrs *attrs, struct tp_cursor bytes,
                                  struct tp_cursor ids);
void tp_perf_attrs_deinit(struct tp_perf_attrs *attrs);

/* Returns the attr that a record's id belongs to, or NULL. */
static inline struct tp_perf_attr *tp_perf_attr_of_id(const struct tp_perf_attrs *attrs,
                                                      uint64_t id)
{
    uint64_t number = tp_map_get(&attrs->ids, id);

    return number == 0 ? NULL : &attrs->list.items[number - 1];
}

/* Appends the stored name, or else the one that perf would give it. */
void tp_perf_append_event_name(struct tp_buffer *name, const struct tp_perf_attr *attr);

bool tp_perf_is_tracepoint(const struct tp_perf_attr *attr);

/* Tells whether the event's samples are taken as threads leave the processor. */
bool tp_perf_samples_at_switch(const struct tp_perf_attr *attr);

/* Tells whether this is the event of perf record --off-cpu, whose samples weigh their waits. */
static inline bool tp_perf_sums_waits(const struct tp_perf_attr *attr)
{
    return attr->config == TP_PERF_BPF_OUTPUT && attr->type == TP_PERF_TYPE_SOFTWARE &&
           attr->name != NULL && tp_equal(attr->name, "offcpu-time");
}

/* Tells whether the event's period is in nanoseconds. */
bool tp_perf_counts_time(const struct tp_perf_attr *attr);

/* The period that was asked for. It is 0 for a frequency, unless the event counts time. */
int64_t tp_perf_nominal_period(const struct tp_perf_attr *attr);

#endif
