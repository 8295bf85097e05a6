/* Writes a profile as folded stacks: frames from root to leaf joined by `;`, a space, a weight. */
#ifndef TP_SINKS_FOLDED_FOLD_H
#define TP_SINKS_FOLDED_FOLD_H

#include "profile/measure.h"

/* Writes one line for each distinct stack whose weight is not zero, sorted bytewise. It releases
 * the profile as it goes, so that two trees are not held for long. */
void tp_write_folded(struct tp_profile *profile, const struct tp_measure *measure,
                     enum tp_root root, FILE *file);

#endif
