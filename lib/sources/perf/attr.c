#include "sources/perf/attr.h"

#include <inttypes.h>

#include "base/limits.h"
#include "sources/perf/format.h"

enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_CACHE, TYPE_RAW };
enum { CPU_CLOCK, TASK_CLOCK, PAGE_FAULTS, CONTEXT_SWITCHES };

enum {
    FLAG_INHERIT = 1 << 1,
    FLAG_FREQUENCY = 1 << 10,
    FLAG_PRECISE = 3 << 15,
    FLAG_SAMPLE_ID_ALL = 1 << 18,
    FLAG_USE_CLOCK = 1 << 25,
    FLAG_CONTEXT_SWITCH = 1 << 26,
};

/* The start of a perf_event_attr. An old one is shorter, and what it lacks is zero. */
struct encoded_attr {
    uint32_t type;
    uint32_t size;
    uint64_t config;
    uint64_t period;
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t flags;
    uint64_t unused[3];
    uint64_t branch_sample_type;
    uint64_t register_mask;
    uint32_t stack_size;
    uint32_t clock;
    uint64_t interrupt_register_mask;
    uint32_t aux_watermark;
    uint16_t max_stack;
};

static const char *clock_name(uint32_t clock)
{
    static const char *const names[] = {
        [0] = "realtime", [1] = "monotonic", [4] = "monotonic-raw", [7] = "boottime", [11] = "tai",
    };

    return clock < TP_COUNT_OF(names) ? names[clock] : NULL;
}

/* Returns the offset of the next field, and adds those of `fields` that are present. */
static uint8_t place_fields(struct tp_perf_layout *layout, uint64_t fields)
{
    uint8_t offset = layout->size;

    layout->size += __builtin_popcountll(fields) * sizeof(uint64_t);
    return offset;
}

static struct tp_perf_layout layout_of(uint64_t fields)
{
    struct tp_perf_layout layout = {0};

    place_fields(&layout, fields & TP_PERF_HAS_IDENTIFIER);
    layout.ip = place_fields(&layout, fields & TP_PERF_HAS_IP);
    layout.tid = place_fields(&layout, fields & TP_PERF_HAS_TID);
    layout.time = place_fields(&layout, fields & (TP_PERF_HAS_TIME | TP_PERF_HAS_ADDR));
    layout.id = place_fields(&layout, fields & (TP_PERF_HAS_ID | TP_PERF_HAS_STREAM_ID));
    layout.cpu = place_fields(&layout, fields & TP_PERF_HAS_CPU);
    layout.period = place_fields(&layout, fields & TP_PERF_HAS_PERIOD);
    if (fields & TP_PERF_HAS_IDENTIFIER)
        layout.id = 0;
    return layout;
}

bool tp_perf_add_attr(struct tp_perf_attrs *attrs, struct tp_cursor bytes, struct tp_cursor ids)
{
    struct encoded_attr encoded = {0};

    if (attrs->list.count == TP_MAX_PERF_EVENTS)
        return false;
    memcpy(&encoded, bytes.next, TP_MIN(bytes.left, sizeof encoded));

    struct tp_perf_attr attr = {
        .type = encoded.type,
        .config = encoded.config,
        .fixed_period = encoded.flags & FLAG_FREQUENCY ? 0 : encoded.period,
        .frequency = encoded.flags & FLAG_FREQUENCY ? encoded.period : 0,
        .sample_type = encoded.sample_type,
        .layout = layout_of(encoded.sample_type),
        .read_format = encoded.read_format,
        .branch_sample_type = encoded.branch_sample_type,
        .register_mask = encoded.register_mask,
        .max_stack = encoded.max_stack,
        .precise = (encoded.flags & FLAG_PRECISE) != 0,
        .inherited = (encoded.flags & FLAG_INHERIT) != 0,
        .has_trailers = (encoded.flags & FLAG_SAMPLE_ID_ALL) != 0,
        .records_switches = (encoded.flags & FLAG_CONTEXT_SWITCH) != 0,
        .clock = encoded.flags & FLAG_USE_CLOCK ? clock_name(encoded.clock) : NULL,
    };
    TP_PUSH(&attrs->list, attr);
    while (ids.left >= sizeof(uint64_t))
        tp_map_set(&attrs->ids, tp_u64(&ids), attrs->list.count);
    return true;
}

void tp_perf_attrs_deinit(struct tp_perf_attrs *attrs)
{
    free(attrs->list.items);
    tp_map_deinit(&attrs->ids);
}

/* On a processor with several kinds of core, the top half of a generic event's config is the type
 * of one kind's PMU. Returns that, or 0. */
static uint32_t kind_of_core(const struct tp_perf_attr *attr)
{
    return attr->type == TYPE_HARDWARE || attr->type == TYPE_CACHE ? attr->config >> 32 : 0;
}

static uint64_t config_on_any_core(const struct tp_perf_attr *attr)
{
    return kind_of_core(attr) != 0 ? (uint32_t)attr->config : attr->config;
}

static const char *generic_name(const struct tp_perf_attr *attr)
{
    static const char *const hardware[] = {
        "cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branches",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
    };
    static const char *const software[] = {
        "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
        "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
        "emulation-faults", "dummy",        "bpf-output",
    };

    if (attr->type == TYPE_HARDWARE && config_on_any_core(attr) < TP_COUNT_OF(hardware))
        return hardware[config_on_any_core(attr)];
    if (attr->type == TYPE_SOFTWARE && attr->config < TP_COUNT_OF(software))
        return software[attr->config];
    return NULL;
}

void tp_perf_append_event_name(struct tp_buffer *name, const struct tp_perf_attr *attr)
{
    const char *known =
        attr->name != NULL && attr->name[0] != '\0' ? attr->name : generic_name(attr);
    bool lacks_pmu = kind_of_core(attr) != 0 && (known == NULL || strchr(known, '/') == NULL);

    if (lacks_pmu)
        tp_append_format(name, "cpu_type%" PRIu32 "/", kind_of_core(attr));
    if (known != NULL)
        tp_append_string(name, known);
    else if (attr->type == TYPE_RAW)
        tp_append_format(name, "r%" PRIx64, attr->config);
    else if (attr->type == TYPE_TRACEPOINT)
        tp_append_format(name, "tracepoint:%" PRIu64, attr->config);
    else
        tp_append_format(name, "type%" PRIu32 ":0x%" PRIx64, attr->type, config_on_any_core(attr));
    if (lacks_pmu)
        tp_append_byte(name, '/');
}

bool tp_perf_is_tracepoint(const struct tp_perf_attr *attr)
{
    return attr->type == TYPE_TRACEPOINT;
}

bool tp_perf_samples_at_switch(const struct tp_perf_attr *attr)
{
    if (attr->type == TYPE_TRACEPOINT)
        return attr->name != NULL && tp_starts_with(attr->name, "sched:sched_switch");
    return attr->type == TYPE_SOFTWARE && attr->config == CONTEXT_SWITCHES;
}

bool tp_perf_counts_time(const struct tp_perf_attr *attr)
{
    if (attr->type != TYPE_SOFTWARE)
        return false;
    return attr->config == CPU_CLOCK || attr->config == TASK_CLOCK || tp_perf_sums_waits(attr);
}

int64_t tp_perf_nominal_period(const struct tp_perf_attr *attr)
{
    const uint64_t nanoseconds_per_second = 1000000000;

    if (attr->frequency != 0 && tp_perf_counts_time(attr))
        return (int64_t)(nanoseconds_per_second / attr->frequency);
    return (int64_t)TP_MIN(attr->fixed_period, INT64_MAX);
}
