/* Turns the state that libdw gives for one address into a rule. */
#ifndef TP_FILTERS_UNWIND_COMPILE_H
#define TP_FILTERS_UNWIND_COMPILE_H

#include "base/intern.h"
#include "filters/unwind/rule.h"

/* Returns a rule that lives in `store`, where equal rules are one; or NULL if the frame has no CFA
 * or needs a register that the machine does not record. */
const struct tp_rule *tp_compile_rule(Dwarf_Frame *frame, const struct tp_machine *machine,
                                      struct tp_interner *store);

#endif
