#include "sources/common/task_state.h"

#include <stdbool.h>
#include <stdlib.h>

enum {
    UNINTERRUPTIBLE = 0x2,
    NEW_PREEMPTED = 0x100,
    OLD_PARKED = 0x200,
    OLD_NO_LOAD = 0x400,
    OLD_PREEMPTED = 0x800, /* from 4.8, this marks a new task */
    LATER_PREEMPTED = 0x1000,
};

enum tp_state_layout tp_state_layout_of(const char *release)
{
    enum { DECIMAL = 10, MAJOR = 4, FIRST_CHANGE = 8, SECOND_CHANGE = 14 };
    char *rest;
    long major = strtol(release, &rest, DECIMAL);

    if (*rest != '.')
        return TP_STATES_UNKNOWN;

    long minor = strtol(rest + 1, NULL, DECIMAL);

    if (major < MAJOR || (major == MAJOR && minor < FIRST_CHANGE))
        return TP_STATES_BEFORE_4_8;
    return major == MAJOR && minor < SECOND_CHANGE ? TP_STATES_BEFORE_4_14 : TP_STATES_FROM_4_14;
}

/* A new kernel sets one bit at a time, and none above the bit for preemption. Some 4.14 kernels
 * kept the old layout, so the bits are trusted over the version. */
static bool is_new_layout(uint64_t bits, enum tp_state_layout layout)
{
    return (layout == TP_STATES_UNKNOWN || layout == TP_STATES_FROM_4_14) &&
           bits <= NEW_PREEMPTED && (bits & (bits - 1)) == 0;
}

struct tp_task_state tp_decode_task_state(uint64_t bits, enum tp_state_layout layout)
{
    bool is_new = is_new_layout(bits, layout);
    uint64_t preempted = is_new                            ? NEW_PREEMPTED
                         : layout == TP_STATES_BEFORE_4_14 ? LATER_PREEMPTED
                                                           : OLD_PREEMPTED | LATER_PREEMPTED;
    const char *letters = is_new ? "SDTtXZPI" : "SDTtXZxKWPN";
    struct tp_task_state state = {0};
    size_t count = 0;

    if (bits == 0)
        return (struct tp_task_state){"R"};
    if (bits == OLD_PARKED && layout == TP_STATES_FROM_4_14)
        return state; /* it has no meaning there */
    if ((bits & preempted) != 0)
        return (struct tp_task_state){"R+"};
    if (bits == (UNINTERRUPTIBLE | OLD_NO_LOAD))
        return (struct tp_task_state){"I"};
    for (size_t bit = 0; letters[bit] != '\0'; bit++)
        if ((bits >> bit & 1) != 0)
            state.letters[count++] = letters[bit];
    return state;
}
