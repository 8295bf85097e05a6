/* Writes a profile as folded stacks: frames from root to leaf joined by `;`, a space, a weight. */
#ifndef TP_SINKS_FOLDED_FOLD_H
#define TP_SINKS_FOLDED_FOLD_H

#include "profile/measure.h"

/* One line for each distinct stack with a weight other than zero, sorted bytewise. */
void tp_write_folded(const struct tp_profile *profile, const struct tp_measure *measure,
                     enum tp_root root, FILE *file);

#endif
