#include "sources/perf/samples.h"

#include "sources/perf/off_cpu.h"

enum { MAX_REGISTERS = 64 };
enum { REGISTER_ABI_32 = 1 };
static const struct tp_cause junk_in_chain = {
    .name = "perf_junk_in_chain",
    .severity = TP_NOTE,
    .message = "{#stack} may lack outer callers: the frame pointers led to a value that is not "
               "an address.",
};

static const struct tp_cause missing_user_chain = {
    .name = "perf_missing_user_chain",
    .severity = TP_NOTE,
    .message = "{#sample} {has|have} no user frames: the recording does not show the system call"
               " returning.",
};

static const struct tp_cause chain_cut = {
    .name = "perf_chain_cut",
    .severity = TP_WARNING,
    .message = "{#stack} reached the kernel's limit on frames, so any outer callers are missing."
               " Raise kernel.perf_event_max_stack, or the event's max-stack.",
};

/* Branch stacks that perf inject makes from a hardware trace have no filter, and hold every
 * kind of branch. */
static bool filters_branches(const struct tp_perf_attr *attr)
{
    return (attr->branch_sample_type & TP_PERF_BRANCH_KINDS) != 0 &&
           (attr->branch_sample_type & (TP_PERF_BRANCH_ANY | TP_PERF_BRANCH_CALL_STACK)) == 0;
}

static struct tp_perf_event define_event(struct tp_perf_samples *samples, uint32_t index,
                                         bool follows)
{
    const struct tp_perf_recording *recording = samples->system->recording;
    const struct tp_perf_attr *attr = &recording->attrs.list.items[index];
    struct tp_perf_event event = {.is_off_cpu = tp_perf_is_off_cpu(recording, index)};
    struct tp_buffer name = {0};

    /* Sinks tell events apart by name, and two that differ only in their modifiers can share one.
     */
    tp_perf_append_event_name(&name, attr);
    if (tp_intern_find(&samples->event_names, name.bytes, name.size) != 0)
        tp_append_format(&name, "#%u", index + 1);
    tp_intern(&samples->event_names, name.bytes, name.size);

    event.has_weight = follows || event.is_off_cpu || attr->sample_type & TP_PERF_HAS_PERIOD ||
                       attr->fixed_period != 0;

    bool weighs_time = event.has_weight && (event.is_off_cpu || tp_perf_counts_time(attr));
    struct tp_event row = {
        .name = tp_buffer_string(&name),
        .type = TP_EVENT_SAMPLES,
        .unit = weighs_time ? "nanoseconds" : "",
        .has_weight = event.has_weight,
        .period = event.is_off_cpu ? 0 : tp_perf_nominal_period(attr),
        .follower = follows,
        .at_switch = !follows && tp_perf_samples_at_switch(attr),
    };
    event.id = tp_define_event(samples->system->timeline.out, &row);
    if (filters_branches(attr))
        tp_put_fact(samples->system->timeline.out,
                    &(struct tp_fact){.key = "filtered_branches", .value = row.name});
    tp_buffer_deinit(&name);
    return event;
}

static uint32_t event_id_of(struct tp_perf_samples *samples, uint32_t index, bool follows)
{
    if (index >= samples->events.count)
        TP_EXTEND(&samples->events, index + 1);
    if (samples->events.items[index].id == 0)
        samples->events.items[index] = define_event(samples, index, follows);
    return samples->events.items[index].id;
}

/* A counter's growth is the true period: unlike the stated one, it includes throttled time. */
static int64_t growth_of_counter(struct tp_perf_samples *samples,
                                 const struct tp_perf_record *record,
                                 struct tp_perf_counter counter)
{
    const struct tp_perf_attr *attr = &samples->system->recording->attrs.list.items[record->attr];
    uint64_t key = counter.id ^ tp_pair(attr->inherited ? (uint32_t)record->tid : 0, 0);
    uint64_t previous = tp_map_get(&samples->counters, key);
    uint64_t growth = counter.value - (previous <= counter.value ? previous : 0);

    tp_map_set(&samples->counters, key, counter.value);
    return (int64_t)TP_MIN(growth, INT64_MAX);
}

static int64_t weight_of(struct tp_perf_samples *samples, const struct tp_perf_record *record,
                         const struct tp_perf_sample *sample)
{
    const struct tp_perf_event *event = &samples->events.items[record->attr];
    const struct tp_perf_attrs *attrs = &samples->system->recording->attrs;
    const struct tp_perf_attr *attr = &attrs->list.items[record->attr];
    struct tp_cursor counters = sample->counters;
    struct tp_perf_counter counter;

    if (!event->has_weight)
        return 1;
    if (event->is_off_cpu)
        return (int64_t)TP_MIN(record->user_data, INT64_MAX);
    while (tp_perf_next_counter(&counters, attr, &counter)) {
        /* A recording of one event need not list its ids. */
        if (counter.id != 0 &&
            (attrs->list.count == 1 || tp_perf_attr_of_id(attrs, counter.id) == attr))
            return growth_of_counter(samples, record, counter);
    }
    return (int64_t)TP_MIN(sample->period, INT64_MAX);
}

/* Returns 0 if it was not recorded. Only arm64's usual registers go as far as its stack pointer's
 * bit, so the mask tells the two machines that can be unwound apart. */
static uint64_t stack_pointer_of(const struct tp_raw_sample *row)
{
    enum { X86_SP = 7, ARM64_SP = 31 };
    unsigned bit = row->register_mask >> ARM64_SP & 1 ? ARM64_SP : X86_SP;
    size_t index = 0;

    for (unsigned lower = 0; lower < bit; lower++)
        index += row->register_mask >> lower & 1;
    return index < row->registers.count ? row->registers.items[index] : 0;
}

static inline void put_row(struct tp_writer *out, const struct tp_raw_sample *row)
{
    tp_put_raw_sample(out, row);
    if (row->stack_bytes.count > 0)
        tp_set_last_origin(&out->tables[TP_KIND_RAW_SAMPLE], row->thread_id, stack_pointer_of(row));
}

/* As in perf, each other counter of the group that has grown gets a sample at the same place. */
static void put_followers(struct tp_perf_samples *samples, const struct tp_perf_record *record,
                          struct tp_cursor counters, struct tp_raw_sample row)
{
    const struct tp_perf_attrs *attrs = &samples->system->recording->attrs;
    const struct tp_perf_attr *leader = &attrs->list.items[record->attr];
    struct tp_perf_counter counter;

    /* Only the leader keeps the branches, so that they are counted once. */
    row.branch_sources = row.branch_targets = row.branch_flags = (struct tp_numbers){0};
    while (tp_perf_next_counter(&counters, leader, &counter)) {
        const struct tp_perf_attr *follower = tp_perf_attr_of_id(attrs, counter.id);

        if (counter.id == 0 || follower == NULL || follower == leader)
            continue;
        row.weight = growth_of_counter(samples, record, counter);
        if (row.weight == 0)
            continue;
        row.event_id = event_id_of(samples, (uint32_t)(follower - attrs->list.items), true);
        put_row(samples->system->timeline.out, &row);
    }
}

/* The address of a guest or a hypervisor means nothing in the host's mappings. */
static void name_foreign_leaf(struct tp_perf_samples *samples, struct tp_raw_sample *row)
{
    static const char *const names[TP_PERF_MODE_COUNT] = {
        [TP_PERF_MODE_HYPERVISOR] = "[hypervisor]",
        [TP_PERF_MODE_GUEST_KERNEL] = "[guest kernel]",
        [TP_PERF_MODE_GUEST_USER] = "[guest user]",
    };
    struct tp_frame frame = {.name = names[row->mode], .type = TP_FRAME_OTHER};

    samples->frames.count = 0;
    TP_EXTEND(&samples->frames, row->pcs.count);
    samples->frames.items[0] = tp_intern_frame(samples->system->timeline.out, &frame);
    row->frames = (struct tp_numbers){samples->frames.items, row->pcs.count};
}

static void add_chain(struct tp_perf_samples *samples, struct tp_raw_sample *row)
{
    const struct tp_perf_chain *chain = &samples->chain;

    row->pcs = (struct tp_numbers){chain->pcs.items, chain->pcs.count};
    row->kernel_pcs = (uint32_t)chain->kernel_count;
    row->adjusted = samples->system->recording->chains_adjusted;
    if (row->mode >= TP_RAW_SAMPLE_HYPERVISOR && row->kernel_pcs > 0)
        name_foreign_leaf(samples, row);
    if (chain->has_junk)
        tp_lose(samples->system->losses, &junk_in_chain, 1);
    if (chain->lacks_user_part)
        tp_lose(samples->system->losses, &missing_user_chain, 1);
}

static bool ends_in_loop(const struct tp_perf_chain *chain)
{
    const uint64_t *pcs = chain->pcs.items;
    size_t last = chain->pcs.count - 1;
    size_t first = last;

    while (first > 0 && pcs[first - 1] == pcs[last])
        first--;
    return first > 0 && first < last && tp_is_chain_loop(pcs[first - 1], pcs[last]);
}

static void note_chain_length(struct tp_perf_event *event, const struct tp_perf_chain *chain,
                              struct tp_cursor words)
{
    size_t length = chain->pcs.count;

    /* The kernel applies its depth limit to a deferred user part alone. */
    if (tp_perf_cookie_in(words) != 0)
        length -= chain->kernel_count;
    if (tp_is_longest_yet(&event->longest, length) && !ends_in_loop(chain))
        tp_add_longest_chain(&event->longest, length);
}

void tp_perf_count_cut_chains(const struct tp_perf_samples *samples)
{
    for (size_t i = 0; i < samples->events.count; i++) {
        const struct tp_perf_event *event = &samples->events.items[i];
        size_t limit = samples->system->recording->attrs.list.items[i].max_stack;

        tp_lose(samples->system->losses, &chain_cut,
                tp_cut_chain_count(&event->longest, limit != 0 ? limit : TP_DEFAULT_MAX_STACK));
    }
    tp_loss_out_of(samples->system->losses, &chain_cut, samples->count);
}

static void add_branches(struct tp_perf_samples *samples, struct tp_raw_sample *row,
                         struct tp_cursor branches)
{
    size_t capacity = branches.left / TP_PERF_BRANCH_SIZE;

    TP_RESERVE(&samples->branch_columns, 3 * capacity);

    uint64_t *sources = samples->branch_columns.items;
    uint64_t *targets = sources + capacity;
    uint64_t *flags = targets + capacity;
    size_t count = 0;

    while (branches.left > 0) {
        sources[count] = tp_u64(&branches);
        targets[count] = tp_u64(&branches);
        flags[count] = tp_u64(&branches);
        count += sources[count] != 0 || targets[count] != 0; /* unused slots are zero */
    }
    row->branch_sources = (struct tp_numbers){sources, count};
    row->branch_targets = (struct tp_numbers){targets, count};
    row->branch_flags = (struct tp_numbers){flags, count};
}

static void note_time(struct tp_perf_samples *samples, uint64_t time)
{
    if (samples->count++ == 0 || time < samples->first_time)
        samples->first_time = time;
    samples->last_time = TP_MAX(samples->last_time, time);
}

void tp_perf_put_sample(struct tp_perf_samples *samples, const struct tp_perf_record *record,
                        const struct tp_perf_sample *sample)
{
    struct tp_perf_system *system = samples->system;
    const struct tp_perf_attr *attr = &system->recording->attrs.list.items[record->attr];
    enum tp_perf_mode mode = tp_perf_mode_of(record);
    uint64_t registers[MAX_REGISTERS];
    uint32_t event_id = event_id_of(samples, record->attr, false);
    struct tp_raw_sample row = {
        .ts = (int64_t)record->time,
        .pid = record->pid,
        .tid = record->tid,
        .thread_id = tp_task_row(&system->tasks, (struct tp_task_id){record->pid, record->tid}),
        .event_id = event_id,
        .weight = weight_of(samples, record, sample),
        .cpu = record->cpu,
        .mode = (enum tp_raw_sample_mode)mode, /* the schema lists them in perf's order */
        .stack_bytes = {sample->stack.next, sample->stack.left},
    };

    tp_perf_build_chain(&samples->chain, sample, mode, attr);
    add_chain(samples, &row);
    if (sample->chain.left > 0)
        note_chain_length(&samples->events.items[record->attr], &samples->chain, sample->chain);
    /* With --call-graph lbr the branches are the open calls, which are already in the stack. */
    if (sample->branches.left > 0 && !(attr->branch_sample_type & TP_PERF_BRANCH_CALL_STACK))
        add_branches(samples, &row, sample->branches);
    if (sample->registers.left > 0) {
        memcpy(registers, sample->registers.next, sample->registers.left);
        row.register_abi =
            sample->register_abi == REGISTER_ABI_32 ? TP_RAW_SAMPLE_ABI32 : TP_RAW_SAMPLE_ABI64;
        row.register_mask = attr->register_mask;
        row.registers = (struct tp_numbers){registers, sample->registers.left / sizeof *registers};
    }

    if (system->recording->is_simpleperf)
        tp_perf_map_symbol_map(&system->mappings, record->pid, record->time);
    note_time(samples, record->time);
    tp_perf_note_event(&system->timeline, record->time);
    put_row(system->timeline.out, &row);
    if (sample->counters.left > 0)
        put_followers(samples, record, sample->counters, row);
}

void tp_perf_samples_deinit(struct tp_perf_samples *samples)
{
    tp_perf_chain_deinit(&samples->chain);
    tp_interner_deinit(&samples->event_names);
    tp_map_deinit(&samples->counters);
    free(samples->events.items);
    free(samples->frames.items);
    free(samples->branch_columns.items);
}
