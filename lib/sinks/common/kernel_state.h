/* A wait's state in the kernel's letters, for sinks that follow Perfetto. */
#ifndef TP_SINKS_COMMON_KERNEL_STATE_H
#define TP_SINKS_COMMON_KERNEL_STATE_H

#include "stream/records.h"

/* Returns "" if the recording does not say why the thread left the processor. */
static inline const char *tp_kernel_state_of(const struct tp_thread_state *wait)
{
    if (wait->kernel_state[0] != '\0')
        return wait->kernel_state;
    switch (wait->state) {
    case TP_THREAD_STATE_RUNNABLE:
        return "R";
    case TP_THREAD_STATE_SLEEPING:
        return "S";
    case TP_THREAD_STATE_UNINTERRUPTIBLE:
        return "D";
    default:
        return "";
    }
}

#endif
