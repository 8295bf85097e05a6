/* DWARF expressions, as libdw decodes those in call frame information. PLT stubs, signal
 * trampolines, functions that realign their stack and hand-written assembly have them. */
#ifndef TP_FILTERS_UNWIND_EXPRESSION_H
#define TP_FILTERS_UNWIND_EXPRESSION_H

#include "filters/unwind/rule.h"

/* Gives the value that the expression leaves on top. It can read no memory but the stack's. */
enum tp_step tp_evaluate(const struct tp_expression *expression, const struct tp_stack_copy *stack,
                         const struct tp_registers *registers, uint64_t cfa, uint64_t *result);

/* Tells whether the result for a saved register is where its value lies, or the value itself. */
bool tp_gives_address(const struct tp_expression *expression);

#endif
