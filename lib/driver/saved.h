/* The route of saved streams, which can be from any source and have been through any stages. */
#ifndef TP_DRIVER_SAVED_H
#define TP_DRIVER_SAVED_H

#include "driver/inputs.h"

/* Looks through those of the inputs that are files of streams, and leaves out of their route the
 * stages that would find nothing to do in any. They keep one route, and so their order. */
void tp_shorten_saved_routes(struct tp_driver_input *inputs, size_t count);

#endif
