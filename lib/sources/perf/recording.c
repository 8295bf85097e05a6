#include "sources/perf/recording.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum { EVENT_UPDATE_NAME = 2 };

static void add_fact(struct tp_perf_recording *recording, const char *key, const char *value)
{
    if (value[0] != '\0')
        TP_PUSH(&recording->facts,
                (struct tp_perf_fact){key, tp_intern_string(&recording->texts, value)});
}

static void add_number_fact(struct tp_perf_recording *recording, const char *key,
                            struct tp_cursor *content)
{
    char digits[sizeof "18446744073709551615"];

    snprintf(digits, sizeof digits, "%" PRIu64, tp_u64(content));
    if (!content->overrun)
        add_fact(recording, key, digits);
}

/* Returns the recording's own copy of the string in `bytes`, which may lack its NUL. */
static const char *keep_string(struct tp_perf_recording *recording, struct tp_cursor bytes)
{
    size_t size = strnlen((const char *)bytes.next, bytes.left);

    return tp_interned(&recording->texts, tp_intern(&recording->texts, bytes.next, size));
}

static const char *take_text(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    return keep_string(recording, tp_take_cursor(content, tp_u32(content)));
}

/* Features. A reader leaves its cursor overrun if the content is damaged. */

typedef void feature_reader(struct tp_perf_recording *recording, struct tp_cursor *content);

static void read_build_ids(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    while (content->left > 0 && !content->overrun) {
        tp_skip(content, sizeof(uint32_t)); /* the type, which old recorders leave 0 */

        uint16_t misc = tp_u16(content);
        uint64_t body_size = (uint64_t)tp_u16(content) - TP_PERF_RECORD_HEADER_SIZE;

        if (!tp_perf_read_build_id(&recording->files, misc, tp_take_cursor(content, body_size)))
            content->overrun = true;
    }
}

static void read_tracing_data(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    content->overrun = !tp_perf_read_tracing_data(&recording->tracepoints, *content);
}

static void read_hostname(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    add_fact(recording, "hostname", take_text(recording, content));
}

static void read_release(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    add_fact(recording, "kernel_release", take_text(recording, content));
}

static void read_arch(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    add_fact(recording, "arch", take_text(recording, content));
}

/* The first versions of simpleperf have no feature of their own. */
static void read_command(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    if (tp_u32(content) > 0 && strstr(tp_base_name(take_text(recording, content)), "simpleperf"))
        recording->is_simpleperf = true;
}

static void read_event_names(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    struct tp_perf_attrs *attrs = &recording->attrs;
    uint32_t count = tp_u32(content);
    uint32_t attr_size = tp_u32(content);

    for (uint32_t i = 0; i < count && tp_skip(content, attr_size); i++) {
        uint64_t id_count = tp_u32(content);
        const char *name = take_text(recording, content);
        struct tp_cursor ids = tp_take_cursor(content, id_count * sizeof(uint64_t));
        struct tp_perf_attr *attr = tp_perf_attr_of_id(attrs, tp_u64(&ids));

        if (content->overrun)
            return;
        if (attr == NULL && i < attrs->list.count)
            attr = &attrs->list.items[i];
        if (attr != NULL)
            attr->name = name;
    }
}

static void read_clock_data(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    tp_skip(content, 2 * sizeof(uint32_t));
    add_number_fact(recording, "clock_data_wall", content);
    add_number_fact(recording, "clock_data_time", content);
}

static void read_files(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    recording->is_simpleperf = true;
    content->overrun = !tp_perf_read_files(&recording->files, *content, false);
}

static void read_files2(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    recording->is_simpleperf = true;
    content->overrun = !tp_perf_read_files(&recording->files, *content, true);
}

/* Takes the last of the comma-separated numbers off `line`. */
static bool cut_last_number(char *line, uint64_t *number)
{
    char *comma = strrchr(line, ',');

    if (comma == NULL)
        return false;
    *comma = '\0';
    return tp_parse_u64(comma + 1, 10, number);
}

static uint32_t intern_event_type(struct tp_interner *types, uint64_t type, uint64_t config)
{
    const uint64_t key[] = {type, config};

    return tp_intern(types, key, sizeof key);
}

/* Each line is NAME,TYPE,CONFIG. */
static void read_event_types(struct tp_perf_recording *recording, const char *text)
{
    struct tp_interner types = {0};
    struct tp_map names = {0}; /* from an id in `types` to one in recording->texts */
    char *lines = tp_strdup(text);
    char *rest = lines;

    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        uint64_t type;
        uint64_t config;

        if (cut_last_number(line, &config) && cut_last_number(line, &type))
            tp_map_set(&names, intern_event_type(&types, type, config),
                       tp_intern(&recording->texts, line, strlen(line)));
    }
    for (size_t i = 0; i < recording->attrs.list.count; i++) {
        struct tp_perf_attr *attr = &recording->attrs.list.items[i];
        uint64_t name = tp_map_get(&names, intern_event_type(&types, attr->type, attr->config));

        if (attr->name == NULL && name != 0)
            attr->name = tp_interned(&recording->texts, (uint32_t)name);
    }
    free(lines);
    tp_map_deinit(&names);
    tp_interner_deinit(&types);
}

static void read_meta(struct tp_perf_recording *recording, struct tp_cursor *content)
{
    recording->is_simpleperf = true;
    recording->scope = TP_PERF_SCOPE_THREADS;
    while (content->left > 0 && !content->overrun) {
        const char *key = tp_take_string(content);
        const char *value = tp_take_string(content);

        if (tp_equal(key, "event_type_info")) {
            read_event_types(recording, value);
        } else if (tp_equal(key, "trace_offcpu")) {
            recording->traces_off_cpu = tp_equal(value, "true");
        } else if (tp_equal(key, "system_wide_collection") && tp_equal(value, "true")) {
            recording->scope = TP_PERF_SCOPE_CPUS;
        } else if (tp_equal(key, "app_package_name")) {
            add_fact(recording, "app_package_name", value);
        } else if (tp_equal(key, "clockid")) {
            recording->stated_clock = tp_intern_string(&recording->texts, value);
            /* No field says whether simpleperf adjusted return addresses, but the versions that
             * name their clock do. */
            recording->chains_adjusted = true;
        }
    }
}

static feature_reader *const feature_readers[TP_PERF_FEATURE_COUNT] = {
    [TP_PERF_FEATURE_TRACING_DATA] = read_tracing_data,
    [TP_PERF_FEATURE_BUILD_IDS] = read_build_ids,
    [TP_PERF_FEATURE_HOSTNAME] = read_hostname,
    [TP_PERF_FEATURE_RELEASE] = read_release,
    [TP_PERF_FEATURE_ARCH] = read_arch,
    [TP_PERF_FEATURE_COMMAND] = read_command,
    [TP_PERF_FEATURE_EVENTS] = read_event_names,
    [TP_PERF_FEATURE_CLOCK_DATA] = read_clock_data,
    [TP_PERF_FEATURE_FILES] = read_files,
    [TP_PERF_FEATURE_META] = read_meta,
    [TP_PERF_FEATURE_FILES2] = read_files2,
};

bool tp_perf_wants_feature(uint64_t feature)
{
    return feature < TP_PERF_FEATURE_COUNT && feature_readers[feature] != NULL;
}

bool tp_perf_read_feature(struct tp_perf_recording *recording, uint64_t feature,
                          struct tp_cursor content)
{
    /* perf leaves a feature empty when it cannot find out the answer. */
    if (tp_perf_wants_feature(feature) && content.left > 0)
        feature_readers[feature](recording, &content);
    return !content.overrun;
}

/* Records */

static bool read_attr(struct tp_perf_attrs *attrs, struct tp_cursor body)
{
    struct tp_cursor start = body;

    tp_skip(&start, sizeof(uint32_t));

    uint32_t size = tp_u32(&start);
    struct tp_cursor attr = tp_take_cursor(&body, TP_MAX(size, TP_PERF_MIN_ATTR_SIZE));
    return !body.overrun && tp_perf_add_attr(attrs, attr, body);
}

static void read_event_update(struct tp_perf_recording *recording, struct tp_cursor *body)
{
    uint64_t kind = tp_u64(body);
    struct tp_perf_attr *attr = tp_perf_attr_of_id(&recording->attrs, tp_u64(body));

    if (kind == EVENT_UPDATE_NAME && attr != NULL && !body->overrun)
        attr->name = keep_string(recording, *body);
}

static void read_event_ids(struct tp_perf_attrs *attrs, struct tp_cursor *body)
{
    for (uint64_t left = tp_u64(body); left > 0 && !body->overrun; left--) {
        uint64_t index = tp_u64(body);
        uint64_t id = tp_u64(body);

        if (index < attrs->list.count && !body->overrun)
            tp_map_set(&attrs->ids, id, index + 1);
    }
}

static void read_aux_kind(struct tp_perf_recording *recording, struct tp_cursor *body)
{
    uint32_t kind = tp_u32(body);

    recording->aux_kind = (enum tp_perf_aux_kind)TP_MIN(kind, TP_PERF_AUX_KIND_COUNT);
}

static void read_thread_map(struct tp_perf_recording *recording, struct tp_cursor *body)
{
    if (tp_u64(body) > 0)
        recording->scope = (int32_t)tp_u64(body) == -1 ? TP_PERF_SCOPE_CPUS : TP_PERF_SCOPE_THREADS;
}

bool tp_perf_learn_from(struct tp_perf_recording *recording, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;

    switch (record->type) {
    case TP_PERF_HEADER_ATTR:
        return read_attr(&recording->attrs, body);
    case TP_PERF_BUILD_ID:
        return tp_perf_read_build_id(&recording->files, record->misc, body);
    case TP_PERF_HEADER_FEATURE: {
        uint64_t feature = tp_u64(&body);

        return tp_perf_read_feature(recording, feature, body);
    }
    case TP_PERF_TRACING_DATA:
    case TP_PERF_SIMPLEPERF_TRACING_DATA: {
        /* Data that follows the record is not here, and the reader brings it. */
        uint32_t size = tp_u32(&body);

        return tp_perf_read_tracing_data(&recording->tracepoints, tp_take_cursor(&body, size));
    }
    case TP_PERF_THREAD_MAP:
        read_thread_map(recording, &body);
        break;
    case TP_PERF_EVENT_UPDATE:
        read_event_update(recording, &body);
        break;
    case TP_PERF_EVENT_IDS:
        read_event_ids(&recording->attrs, &body);
        break;
    case TP_PERF_AUXTRACE_INFO:
        read_aux_kind(recording, &body);
        break;
    case TP_PERF_TIME_CONV:
        add_number_fact(recording, "time_shift", &body);
        add_number_fact(recording, "time_mult", &body);
        add_number_fact(recording, "time_zero", &body);
        break;
    default:
        break;
    }
    return !body.overrun;
}

const char *tp_perf_clock(const struct tp_perf_recording *recording)
{
    const struct tp_perf_attrs *attrs = &recording->attrs;

    if (attrs->list.count > 0 && attrs->list.items[0].clock != NULL)
        return attrs->list.items[0].clock;
    return recording->stated_clock != NULL ? recording->stated_clock : "perf";
}

void tp_perf_recording_deinit(struct tp_perf_recording *recording)
{
    tp_perf_attrs_deinit(&recording->attrs);
    tp_perf_files_deinit(&recording->files);
    tp_interner_deinit(&recording->texts);
    free(recording->facts.items);
}
