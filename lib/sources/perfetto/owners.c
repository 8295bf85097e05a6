#include "sources/perfetto/owners.h"

#include "sources/perfetto/wire.h"

void tp_perfetto_owners_deinit(struct tp_perfetto_owners *owners)
{
    tp_map_deinit(&owners->by_uuid);
    tp_map_deinit(&owners->described);
    tp_map_deinit(&owners->uids);
    free(owners->counters.items);
}

uint32_t tp_perfetto_track_by_uuid(struct tp_perfetto_owners *owners, uint64_t uuid)
{
    uint32_t track = (uint32_t)tp_map_get(&owners->by_uuid, uuid);

    if (track == 0) {
        track = tp_add_track(owners->threads, (struct tp_track){0});
        tp_map_set(&owners->by_uuid, uuid, track);
    }
    return track;
}

const struct tp_perfetto_counter *tp_perfetto_counter_at(const struct tp_perfetto_owners *owners,
                                                         uint64_t uuid)
{
    uint64_t track = tp_map_get(&owners->by_uuid, uuid);

    if (track >= owners->counters.count || owners->counters.items[track].multiplier == 0)
        return NULL;
    return &owners->counters.items[track];
}

static void set_name(struct tp_perfetto_owners *owners, uint32_t track, const char *name)
{
    if (name != NULL && name[0] != '\0')
        tp_name_track(owners->threads, track, name);
}

/* A process that rewrites its arguments leaves them in one string. */
static void name_by_command(struct tp_perfetto_owners *owners, uint32_t process, char **arguments,
                            size_t count)
{
    size_t size = count > 0 ? strcspn(arguments[0], count == 1 ? " " : "") : 0;

    if (size > 0)
        tp_track_at(owners->threads, process)->name = tp_interned(
            &owners->threads->names, tp_intern(&owners->threads->names, arguments[0], size));
}

void tp_perfetto_add_process_tree(struct tp_perfetto_owners *owners,
                                  const Perfetto__ProcessTree *tree)
{
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Perfetto__Process *process = tree->processes[i];
        uint32_t track = tp_process_track(owners->threads, process->pid);

        tp_map_set(&owners->uids, track, (uint32_t)process->uid);
        name_by_command(owners, track, process->cmdline, process->n_cmdline);
        tp_thread_track(owners->threads, process->pid, process->pid);
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Perfetto__Thread *thread = tree->threads[i];

        set_name(owners,
                 thread->has_tgid ? tp_thread_track(owners->threads, thread->tgid, thread->tid)
                                  : tp_tid_track(owners->threads, thread->tid, 0),
                 thread->name);
    }
}

static void name_process(struct tp_perfetto_owners *owners, uint32_t track,
                         const Perfetto__ProcessDescriptor *process)
{
    name_by_command(owners, track, process->cmdline, process->n_cmdline);
    set_name(owners, track, process->process_name);
}

void tp_perfetto_describe_process(struct tp_perfetto_owners *owners,
                                  const Perfetto__ProcessDescriptor *process)
{
    name_process(owners, tp_process_track(owners->threads, process->pid), process);
}

void tp_perfetto_describe_thread(struct tp_perfetto_owners *owners,
                                 const Perfetto__ThreadDescriptor *thread)
{
    set_name(owners, tp_thread_track(owners->threads, thread->pid, (int32_t)thread->tid),
             thread->thread_name);
}

/* Returns the process or thread that a new uuid stands for. If another uuid stands for the present
 * holder of the id, then the id has been reused. */
static uint32_t claim(struct tp_perfetto_owners *owners,
                      const Perfetto__TrackDescriptor *descriptor)
{
    const Perfetto__ThreadDescriptor *thread = descriptor->thread;
    uint32_t track = thread != NULL
                         ? tp_thread_track(owners->threads, thread->pid, (int32_t)thread->tid)
                         : tp_process_track(owners->threads, descriptor->process->pid);

    if (tp_map_get(&owners->described, track) != 0)
        track = tp_reuse_id(owners->threads, track);
    tp_map_set(&owners->described, track, true);
    return track;
}

static const char *name_in(const Perfetto__TrackDescriptor *descriptor)
{
    if (descriptor->name != NULL)
        return descriptor->name;
    return descriptor->static_name != NULL ? descriptor->static_name : descriptor->atrace_name;
}

static const char *unit_of(struct tp_perfetto_owners *owners,
                           const Perfetto__CounterDescriptor *counter)
{
    static const char *const units[] = {NULL, "ns", "count", "bytes"};

    if (counter->unit > 0 && (size_t)counter->unit < TP_COUNT_OF(units))
        return units[counter->unit];
    if (counter->unit_name == NULL)
        return NULL;
    return tp_intern_string(&owners->threads->names, counter->unit_name);
}

static void describe_counter(struct tp_perfetto_owners *owners, uint32_t track,
                             const Perfetto__CounterDescriptor *counter)
{
    TP_EXTEND(&owners->counters, (size_t)track + 1);
    owners->counters.items[track] = (struct tp_perfetto_counter){
        .is_cpu_time = counter->type == TP_PERFETTO_COUNTER_THREAD_TIME,
        .incremental = counter->is_incremental,
        .multiplier = (uint64_t)TP_MAX(counter->unit_multiplier, 1),
        .key = {.unit = unit_of(owners, counter), .owner = track},
    };
    if (counter->type == TP_PERFETTO_COUNTER_INSTRUCTIONS &&
        tp_track_at(owners->threads, track)->name == NULL)
        set_name(owners, track, "thread_instruction_count");
}

void tp_perfetto_describe_track(struct tp_perfetto_owners *owners,
                                const Perfetto__TrackDescriptor *descriptor)
{
    uint32_t track = tp_perfetto_track_by_uuid(owners, descriptor->uuid);

    if (descriptor->thread != NULL || descriptor->process != NULL) {
        uint32_t owner = tp_track_at(owners->threads, track)->same_as;

        if (owner == 0)
            owner = claim(owners, descriptor);
        tp_track_at(owners->threads, track)->same_as = owner;
        if (tp_track_at(owners->threads, owner)->name == NULL)
            set_name(owners, owner, name_in(descriptor));
        if (descriptor->thread != NULL)
            set_name(owners, owner, descriptor->thread->thread_name);
        else
            name_process(owners, owner, descriptor->process);
        return;
    }

    uint32_t parent = descriptor->parent_uuid != 0
                          ? tp_perfetto_track_by_uuid(owners, descriptor->parent_uuid)
                          : 0;

    tp_track_at(owners->threads, track)->parent = parent;
    set_name(owners, track, name_in(descriptor));
    if (descriptor->counter != NULL)
        describe_counter(owners, track, descriptor->counter);
}
