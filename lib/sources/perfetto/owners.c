#include "sources/perfetto/owners.h"

#include "base/text.h"
#include "model/names.h"
#include "sources/perfetto/wire.h"

void tp_perfetto_owners_init(struct tp_perfetto_owners *owners)
{
    *owners = (struct tp_perfetto_owners){0};
    TP_EXTEND(&owners->tracks, 1);
}

void tp_perfetto_owners_deinit(struct tp_perfetto_owners *owners)
{
    free(owners->tracks.items);
    tp_map_deinit(&owners->by_uuid);
    tp_map_deinit(&owners->by_pid);
    tp_map_deinit(&owners->by_tid);
    tp_map_deinit(&owners->by_pid_and_tid);
    tp_map_deinit(&owners->by_parent_and_name);
    tp_map_deinit(&owners->comms);
    tp_interner_deinit(&owners->names);
}

/* Finding and adding */

static uint32_t add_track(struct tp_perfetto_owners *owners, struct tp_map *index, uint64_t key,
                          struct tp_perfetto_track track)
{
    TP_PUSH(&owners->tracks, track);
    tp_map_set(index, key, owners->tracks.count - 1);
    return (uint32_t)owners->tracks.count - 1;
}

static uint32_t add_process(struct tp_perfetto_owners *owners, int32_t pid, uint32_t reuse)
{
    return add_track(
        owners, &owners->by_pid, (uint32_t)pid,
        (struct tp_perfetto_track){.type = TP_PERFETTO_PROCESS_TRACK, .id = pid, .reuse = reuse});
}

static uint32_t add_thread(struct tp_perfetto_owners *owners, int32_t tid)
{
    return add_track(owners, &owners->by_tid, (uint32_t)tid,
                     (struct tp_perfetto_track){
                         .type = TP_PERFETTO_THREAD_TRACK, .id = tid, .parent_is_guess = true});
}

static uint32_t adopt_thread(struct tp_perfetto_owners *owners, uint32_t process, uint32_t track)
{
    struct tp_perfetto_track *thread = tp_perfetto_track(owners, track);

    thread->parent = process;
    thread->parent_is_guess = false;
    tp_map_set(&owners->by_pid_and_tid, tp_pair(process, (uint32_t)thread->id), track);
    return track;
}

uint32_t tp_perfetto_process(struct tp_perfetto_owners *owners, int32_t pid)
{
    uint32_t track = (uint32_t)tp_map_get(&owners->by_pid, (uint32_t)pid);

    return track != 0 ? track : add_process(owners, pid, 0);
}

/* A tid alone is not enough: processes in a sandbox count theirs from 1. */
uint32_t tp_perfetto_thread(struct tp_perfetto_owners *owners, int32_t pid, int32_t tid)
{
    uint32_t process = tp_perfetto_process(owners, pid);
    uint32_t track = (uint32_t)tp_map_get(&owners->by_pid_and_tid, tp_pair(process, (uint32_t)tid));

    if (track != 0)
        return track;
    track = (uint32_t)tp_map_get(&owners->by_tid, (uint32_t)tid);
    if (!tp_perfetto_track(owners, track)->parent_is_guess)
        track = add_thread(owners, tid);
    return adopt_thread(owners, process, track);
}

uint32_t tp_perfetto_thread_by_tid(struct tp_perfetto_owners *owners, int32_t tid,
                                   int32_t likely_pid)
{
    uint32_t track = (uint32_t)tp_map_get(&owners->by_tid, (uint32_t)tid);

    if (track == 0)
        track = add_thread(owners, tid);
    if (likely_pid != 0 && tp_perfetto_track(owners, track)->parent == 0) {
        uint32_t process = tp_perfetto_process(owners, likely_pid);

        tp_perfetto_track(owners, track)->parent = process;
    }
    return track;
}

uint32_t tp_perfetto_track_by_uuid(struct tp_perfetto_owners *owners, uint64_t uuid)
{
    uint32_t track = (uint32_t)tp_map_get(&owners->by_uuid, uuid);

    return track != 0 ? track
                      : add_track(owners, &owners->by_uuid, uuid, (struct tp_perfetto_track){0});
}

uint32_t tp_perfetto_track_by_name(struct tp_perfetto_owners *owners, uint32_t parent,
                                   const char *name)
{
    uint32_t name_id = tp_intern(&owners->names, name, strlen(name));
    uint64_t key = tp_pair(parent, name_id);
    uint32_t track = (uint32_t)tp_map_get(&owners->by_parent_and_name, key);

    if (track != 0)
        return track;
    return add_track(
        owners, &owners->by_parent_and_name, key,
        (struct tp_perfetto_track){.parent = parent, .name = tp_interned(&owners->names, name_id)});
}

uint32_t tp_perfetto_add_sibling(struct tp_perfetto_owners *owners, uint32_t track)
{
    const struct tp_perfetto_track *model = tp_perfetto_track(owners, track);
    struct tp_perfetto_track sibling = {.parent = model->parent, .name = model->name};

    TP_PUSH(&owners->tracks, sibling);
    return (uint32_t)owners->tracks.count - 1;
}

uint32_t tp_perfetto_owner(const struct tp_perfetto_owners *owners, uint32_t track,
                           enum tp_perfetto_track_type type)
{
    /* The limit also ends a loop of parents. */
    for (int depth = 0; track != 0 && depth < TP_MAX_TRACK_NESTING; depth++) {
        const struct tp_perfetto_track *about = tp_perfetto_track(owners, track);

        if (about->type == type)
            return track;
        track = about->same_as != 0 ? about->same_as : about->parent;
    }
    return 0;
}

/* What packets say of them */

static void set_name(struct tp_perfetto_owners *owners, uint32_t track, const char *name)
{
    if (name != NULL && name[0] != '\0')
        tp_perfetto_track(owners, track)->name = tp_intern_string(&owners->names, name);
}

/* A process that rewrites its arguments leaves them in one string. */
static void name_by_command(struct tp_perfetto_owners *owners, uint32_t process, char **arguments,
                            size_t count)
{
    size_t size = count > 0 ? strcspn(arguments[0], count == 1 ? " " : "") : 0;

    if (size > 0)
        tp_perfetto_track(owners, process)->name =
            tp_interned(&owners->names, tp_intern(&owners->names, arguments[0], size));
}

void tp_perfetto_add_process_tree(struct tp_perfetto_owners *owners,
                                  const Perfetto__ProcessTree *tree)
{
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Perfetto__Process *process = tree->processes[i];
        uint32_t track = tp_perfetto_process(owners, process->pid);

        tp_perfetto_track(owners, track)->uid = process->uid;
        name_by_command(owners, track, process->cmdline, process->n_cmdline);
        tp_perfetto_thread(owners, process->pid, process->pid);
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Perfetto__Thread *thread = tree->threads[i];

        set_name(owners,
                 thread->has_tgid ? tp_perfetto_thread(owners, thread->tgid, thread->tid)
                                  : tp_perfetto_thread_by_tid(owners, thread->tid, 0),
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
    name_process(owners, tp_perfetto_process(owners, process->pid), process);
}

void tp_perfetto_describe_thread(struct tp_perfetto_owners *owners,
                                 const Perfetto__ThreadDescriptor *thread)
{
    set_name(owners, tp_perfetto_thread(owners, thread->pid, (int32_t)thread->tid),
             thread->thread_name);
}

/* Returns the process or thread that a new uuid stands for. If another uuid stands for the present
 * holder of the id, then the id has been reused. */
static uint32_t claim(struct tp_perfetto_owners *owners,
                      const Perfetto__TrackDescriptor *descriptor)
{
    const Perfetto__ThreadDescriptor *thread = descriptor->thread;
    uint32_t track = thread != NULL ? tp_perfetto_thread(owners, thread->pid, (int32_t)thread->tid)
                                    : tp_perfetto_process(owners, descriptor->process->pid);
    struct tp_perfetto_track holder = *tp_perfetto_track(owners, track);

    if (holder.described && thread != NULL)
        track = adopt_thread(owners, holder.parent, add_thread(owners, holder.id));
    else if (holder.described)
        track = add_process(owners, holder.id, holder.reuse + 1);
    tp_perfetto_track(owners, track)->described = true;
    return track;
}

static const char *name_in(const Perfetto__TrackDescriptor *descriptor)
{
    if (descriptor->name != NULL)
        return descriptor->name;
    return descriptor->static_name != NULL ? descriptor->static_name : descriptor->atrace_name;
}

void tp_perfetto_describe_track(struct tp_perfetto_owners *owners,
                                const Perfetto__TrackDescriptor *descriptor)
{
    uint32_t track = tp_perfetto_track_by_uuid(owners, descriptor->uuid);

    if (descriptor->thread != NULL || descriptor->process != NULL) {
        uint32_t owner = tp_perfetto_track(owners, track)->same_as;

        if (owner == 0)
            owner = claim(owners, descriptor);
        tp_perfetto_track(owners, track)->same_as = owner;
        if (tp_perfetto_track(owners, owner)->name == NULL)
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
    struct tp_perfetto_track *about = tp_perfetto_track(owners, track);

    about->parent = parent;
    set_name(owners, track, name_in(descriptor));
    if (descriptor->counter != NULL) {
        about->counts_thread_time = descriptor->counter->type == TP_PERFETTO_COUNTER_THREAD_TIME;
        about->incremental = descriptor->counter->is_incremental;
        about->multiplier = (uint64_t)TP_MAX(descriptor->counter->unit_multiplier, 1);
    }
}

void tp_perfetto_set_comm(struct tp_perfetto_owners *owners, int32_t tid, const char *comm)
{
    if (tid != 0 && comm != NULL && comm[0] != '\0')
        tp_map_set(&owners->comms, (uint32_t)tid, tp_intern(&owners->names, comm, strlen(comm)));
}

/* Rows */

static const char *thread_name(const struct tp_perfetto_owners *owners,
                               const struct tp_perfetto_track *thread, const struct tp_thread *row)
{
    uint32_t comm = (uint32_t)tp_map_get(&owners->comms, (uint32_t)thread->id);

    if (thread->name != NULL)
        return thread->name;
    if (comm != 0)
        return tp_interned(&owners->names, comm);
    if (row->is_main && row->process != NULL)
        return tp_base_name(row->process);
    return row->pid == 0 && row->tid == 0 ? "swapper" : NULL;
}

uint32_t tp_perfetto_thread_row(struct tp_perfetto_owners *owners, uint32_t track,
                                struct tp_writer *out)
{
    static const char *const async_label[] = {TP_ASYNC_LABEL};
    struct tp_perfetto_track *about = tp_perfetto_track(owners, track);

    if (about->row != 0)
        return about->row;

    const struct tp_perfetto_track *thread =
        tp_perfetto_track(owners, tp_perfetto_owner(owners, track, TP_PERFETTO_THREAD_TRACK));
    const struct tp_perfetto_track *process =
        tp_perfetto_track(owners, tp_perfetto_owner(owners, track, TP_PERFETTO_PROCESS_TRACK));
    struct tp_thread row = {.pid = process->id,
                            .tid = thread->id,
                            .process = process->name,
                            .pid_reuse = process->reuse};

    if (about == thread) {
        row.is_main = row.tid == row.pid && row.tid != 0;
        row.name = thread_name(owners, thread, &row);
    } else {
        row.name = about->name != NULL ? about->name : about->first_slice;
        row.labels = (struct tp_texts){async_label, TP_COUNT_OF(async_label)};
    }
    about->row = tp_define_thread(out, &row);
    return about->row;
}
