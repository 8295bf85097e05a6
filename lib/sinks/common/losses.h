/* What was lost, at the end of a report for people. */
#ifndef TP_SINKS_COMMON_LOSSES_H
#define TP_SINKS_COMMON_LOSSES_H

#include <stdio.h>

#include "stream/header.h"

/* Prints a section that lists the warnings among `losses`, and one for the notes. */
void tp_print_losses(const struct tp_loss_counters *losses, FILE *file);

#endif
