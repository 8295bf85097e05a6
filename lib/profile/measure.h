/* The choice of one event and one of its weights, and the options that sinks share for it. */
#ifndef TP_PROFILE_MEASURE_H
#define TP_PROFILE_MEASURE_H

#include "cli/options.h"
#include "profile/profile.h"

enum tp_weight {
    TP_WEIGHT_DEFAULT,
    TP_WEIGHT_WALL,
    TP_WEIGHT_WAITING,
    TP_WEIGHT_CPU,
    TP_WEIGHT_CALLS,
    TP_WEIGHT_SAMPLES,
    TP_WEIGHT_PERIOD,
    TP_WEIGHT_INSTRUCTIONS,
    TP_WEIGHT_COUNT,
};

extern const char *const tp_weight_names[TP_WEIGHT_COUNT]; /* as --weight spells them */

enum tp_root { TP_ROOT_THREAD = 1, TP_ROOT_PROCESS, TP_ROOT_NONE };

/* What the user asked for. */
struct tp_view {
    const char *event; /* NULL for the default */
    int weight;        /* enum tp_weight */
    int root;          /* enum tp_root */
    bool signatures;
    bool short_names;
    bool shows_every_event; /* set by the sink, so that no note says that some are left out */
};

#define TP_DEFAULT_VIEW ((struct tp_view){.root = TP_ROOT_THREAD})

/* Both fill a struct tp_view. */
extern const struct tp_option tp_measure_options[]; /* --weight, --event, and those for names */
extern const struct tp_option tp_root_options[];    /* --root */

struct tp_measure {
    uint32_t event;
    enum tp_weight weight;
    const char *name; /* "wall time", "appearances", "cycles" */
    const char *unit; /* "nanoseconds", "bytes", or "" for a plain number */
};

/* Sets the options of a profile that is still empty. */
void tp_apply_view(struct tp_profile *profile, const struct tp_view *view);

bool tp_event_has_weight(const struct tp_event *event, enum tp_weight weight);

/* How many of the inputs that have the event did not record the weight. */
size_t tp_inputs_without(const struct tp_profile_event *event, enum tp_weight weight);

/* For a weight that the event has. */
struct tp_measure tp_measure_of(const struct tp_profile *profile, uint32_t event,
                                enum tp_weight weight);

/* Picks by `view` from a finished profile that has an event. Notes in `losses` any events that
 * are not shown. If the event or weight is missing or ambiguous, it fails and lists the choices. */
TP_MUST_USE bool tp_choose_measure(const struct tp_profile *profile, const struct tp_view *view,
                                   struct tp_measure *measure, struct tp_losses *losses,
                                   struct tp_error *err);

static inline int64_t tp_amount(const struct tp_amounts *amounts, enum tp_weight weight)
{
    if (weight == TP_WEIGHT_CALLS || weight == TP_WEIGHT_SAMPLES)
        return amounts->count;
    if (weight == TP_WEIGHT_WAITING)
        return tp_difference(amounts->weight, amounts->cpu_time);
    return weight == TP_WEIGHT_CPU ? amounts->cpu_time : amounts->weight;
}

/* The first frame of a thread's stacks, or "" for none. */
const char *tp_root_name(const struct tp_profile_thread *thread, enum tp_root root);

#endif
