#include "sources/perfetto/tracks.h"

#include "sources/perfetto/wire.h"

void tp_perfetto_tracks_deinit(struct tp_perfetto_tracks *tracks)
{
    tp_map_deinit(&tracks->by_uuid);
    tp_map_deinit(&tracks->described);
    tp_map_deinit(&tracks->uids);
    free(tracks->counters.items);
}

uint32_t tp_perfetto_track_by_uuid(struct tp_perfetto_tracks *tracks, uint64_t uuid)
{
    uint32_t track = (uint32_t)tp_map_get(&tracks->by_uuid, uuid);

    if (track == 0) {
        track = tp_add_track(tracks->threads, (struct tp_track){0});
        tp_map_set(&tracks->by_uuid, uuid, track);
    }
    return track;
}

static void set_name(struct tp_perfetto_tracks *tracks, uint32_t track, const char *name)
{
    if (name != NULL && name[0] != '\0')
        tp_name_track(tracks->threads, track, name);
}

/* A process that rewrites its arguments leaves them in one string. */
static void name_by_command(struct tp_perfetto_tracks *tracks, uint32_t process, char **arguments,
                            size_t count)
{
    size_t size = count > 0 ? strcspn(arguments[0], count == 1 ? " " : "") : 0;

    if (size > 0)
        tp_track_at(tracks->threads, process)->name = tp_interned(
            &tracks->threads->names, tp_intern(&tracks->threads->names, arguments[0], size));
}

void tp_perfetto_add_process_tree(struct tp_perfetto_tracks *tracks,
                                  const Perfetto__ProcessTree *tree)
{
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Perfetto__Process *process = tree->processes[i];
        uint32_t track = tp_process_track(tracks->threads, process->pid);

        tp_map_set(&tracks->uids, track, (uint32_t)process->uid);
        name_by_command(tracks, track, process->cmdline, process->n_cmdline);
        tp_thread_track(tracks->threads, process->pid, process->pid);
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Perfetto__Thread *thread = tree->threads[i];

        set_name(tracks,
                 thread->has_tgid ? tp_thread_track(tracks->threads, thread->tgid, thread->tid)
                                  : tp_tid_track(tracks->threads, thread->tid, 0),
                 thread->name);
    }
}

static void name_process(struct tp_perfetto_tracks *tracks, uint32_t track,
                         const Perfetto__ProcessDescriptor *process)
{
    name_by_command(tracks, track, process->cmdline, process->n_cmdline);
    set_name(tracks, track, process->process_name);
}

void tp_perfetto_describe_process(struct tp_perfetto_tracks *tracks,
                                  const Perfetto__ProcessDescriptor *process)
{
    name_process(tracks, tp_process_track(tracks->threads, process->pid), process);
}

void tp_perfetto_describe_thread(struct tp_perfetto_tracks *tracks,
                                 const Perfetto__ThreadDescriptor *thread)
{
    set_name(tracks, tp_thread_track(tracks->threads, thread->pid, (int32_t)thread->tid),
             thread->thread_name);
}

/* Returns the process or thread that a new uuid stands for. If another uuid already stands for that
 * pid or tid, then the id has been reused. */
static uint32_t owner_of_new_uuid(struct tp_perfetto_tracks *tracks,
                                  const Perfetto__TrackDescriptor *descriptor)
{
    const Perfetto__ThreadDescriptor *thread = descriptor->thread;
    uint32_t track = thread != NULL
                         ? tp_thread_track(tracks->threads, thread->pid, (int32_t)thread->tid)
                         : tp_process_track(tracks->threads, descriptor->process->pid);

    if (tp_map_get(&tracks->described, track) != 0)
        track = tp_reuse_id(tracks->threads, track);
    tp_map_set(&tracks->described, track, true);
    return track;
}

static const char *name_in(const Perfetto__TrackDescriptor *descriptor)
{
    if (descriptor->name != NULL)
        return descriptor->name;
    return descriptor->static_name != NULL ? descriptor->static_name : descriptor->atrace_name;
}

static const char *unit_of(struct tp_perfetto_tracks *tracks,
                           const Perfetto__CounterDescriptor *counter)
{
    static const char *const units[] = {NULL, "ns", "count", "bytes"};

    if (counter->unit > 0 && (size_t)counter->unit < TP_COUNT_OF(units))
        return units[counter->unit];
    if (counter->unit_name == NULL)
        return NULL;
    return tp_intern_string(&tracks->threads->names, counter->unit_name);
}

static void describe_counter(struct tp_perfetto_tracks *tracks, uint32_t track,
                             const Perfetto__CounterDescriptor *counter)
{
    TP_EXTEND(&tracks->counters, (size_t)track + 1);
    tracks->counters.items[track] = (struct tp_perfetto_counter){
        .is_cpu_time = counter->type == TP_PERFETTO_COUNTER_THREAD_TIME,
        .incremental = counter->is_incremental,
        .multiplier = (uint64_t)TP_MAX(counter->unit_multiplier, 1),
        .key = {.unit = unit_of(tracks, counter), .owner = track},
    };
    if (counter->type == TP_PERFETTO_COUNTER_INSTRUCTIONS &&
        tp_track_at(tracks->threads, track)->name == NULL)
        set_name(tracks, track, "thread_instruction_count");
}

void tp_perfetto_describe_track(struct tp_perfetto_tracks *tracks,
                                const Perfetto__TrackDescriptor *descriptor)
{
    uint32_t track = tp_perfetto_track_by_uuid(tracks, descriptor->uuid);

    if (descriptor->thread != NULL || descriptor->process != NULL) {
        uint32_t owner = tp_track_at(tracks->threads, track)->same_as;

        if (owner == 0)
            owner = owner_of_new_uuid(tracks, descriptor);
        tp_track_at(tracks->threads, track)->same_as = owner;
        if (tp_track_at(tracks->threads, owner)->name == NULL)
            set_name(tracks, owner, name_in(descriptor));
        if (descriptor->thread != NULL)
            set_name(tracks, owner, descriptor->thread->thread_name);
        else
            name_process(tracks, owner, descriptor->process);
        return;
    }

    uint32_t parent = descriptor->parent_uuid != 0
                          ? tp_perfetto_track_by_uuid(tracks, descriptor->parent_uuid)
                          : 0;

    tp_track_at(tracks->threads, track)->parent = parent;
    set_name(tracks, track, name_in(descriptor));
    if (descriptor->counter != NULL)
        describe_counter(tracks, track, descriptor->counter);
}
