/* Runs a plan as processes. */
#ifndef TP_DRIVER_EXECUTE_H
#define TP_DRIVER_EXECUTE_H

#include "driver/plan.h"

/* Returns the exit status, when every process has ended. The first failure stops them all; a stage
 * reports its own, and one that was killed is named here. On a fatal signal it stops them and
 * dies of it. With a piped input, it survives the first SIGINT, which is meant for the recorder. */
int tp_execute_plan(const struct tp_plan *plan);

/* If a stream was to go to standard output, writes a failed one. Otherwise a sink that many drivers
 * write to, as under xargs, would succeed without this one's share. */
void tp_pass_on_failure(const struct tp_request *request);

#endif
