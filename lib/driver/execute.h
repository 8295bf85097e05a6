/* Runs a plan as processes. */
#ifndef TP_DRIVER_EXECUTE_H
#define TP_DRIVER_EXECUTE_H

#include "driver/plan.h"

/* Returns the exit status, when every process has ended. The first failure stops them all; a stage
 * reports its own, and one that was killed is named here. On a fatal signal it stops them and
 * dies of it. With a piped input the first SIGINT is left to whatever writes that. */
int tp_execute_plan(const struct tp_plan *plan);

#endif
