/* Ctrl-C on live input. It stops the recorder, and the stages after it finish what is left. */
#ifndef TP_CLI_INTERRUPT_H
#define TP_CLI_INTERRUPT_H

#include <stdbool.h>

/* From now on this process survives the first SIGINT, which is meant for the recorder that writes
 * its input. The second one ends it. */
void tp_drain_on_interrupt(void);
bool tp_was_interrupted(void);

#endif
