/* Ctrl-C on live input. It stops the recorder, and the stages after it finish what is left. */
#ifndef TP_CLI_INTERRUPT_H
#define TP_CLI_INTERRUPT_H

#include <stdbool.h>

/* From now on the first SIGINT is left to whatever writes the input, and the second ends us. */
void tp_drain_on_interrupt(void);
bool tp_was_interrupted(void);

#endif
