/* The driver's own children, which move bytes between the pipes of a plan. Call each function
 * in a forked process, which it ends. */
#ifndef TP_DRIVER_RELAY_H
#define TP_DRIVER_RELAY_H

#include "base/cursor.h"

/* Copies `start` and then `input` to each output. */
_Noreturn void tp_copy_and_exit(struct tp_cursor start, int input, int *outputs, size_t count);

/* Copies whole records from all inputs to `output`, keeping their stream ids distinct. */
_Noreturn void tp_join_and_exit(const int *inputs, size_t count, int output);

/* Reads what several sinks write to standard error, and prints each message once, whichever tools
 * wrote it. If `listing_tool` is not NULL, its warnings are in its output and are not printed. */
_Noreturn void tp_print_once_and_exit(int input, const char *listing_tool);

#endif
