/* Turns the bits of a context switch's prev_state into letters, such as S, DK or R+.
 *
 * In every kernel 0 is R, and the lowest six bits are S, D, T, t, X and Z. The rest have moved:
 *
 *                  0x40  0x80  0x100  0x200  0x400  0x800  0x1000
 *   before 4.8     x     K     W      P      N      R+
 *   4.8 to 4.13    x     K     W      P      N             R+
 *   from 4.14      P     I     R+ */
#ifndef TP_SOURCES_COMMON_TASK_STATE_H
#define TP_SOURCES_COMMON_TASK_STATE_H

#include <stdint.h>

enum tp_state_layout {
    TP_STATES_UNKNOWN, /* each value is read by the newest layout that can hold it */
    TP_STATES_BEFORE_4_8,
    TP_STATES_BEFORE_4_14,
    TP_STATES_FROM_4_14,
};

/* A prev_state that no kernel writes. It gives the empty string. */
#define TP_UNKNOWN_STATE_BITS UINT64_C(0x80000000)

/* No kernel from 4.14 on writes this either. perfetto-export uses it to mark where the known states
 * of a thread end. */
enum { TP_NO_STATE_BITS = 0x400 };

struct tp_task_state {
    char letters[16];
};

/* `release` is as uname gives it, such as "5.10.66-android12". */
enum tp_state_layout tp_state_layout_of(const char *release);

struct tp_task_state tp_decode_task_state(uint64_t bits, enum tp_state_layout layout);

#endif
