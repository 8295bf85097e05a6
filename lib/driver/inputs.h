/* The driver's inputs, recognised by their content. */
#ifndef TP_DRIVER_INPUTS_H
#define TP_DRIVER_INPUTS_H

#include "base/buffer.h"
#include "catalog/catalog.h"

struct tp_driver_input {
    const char *path;
    const struct tp_format *format;

    /* A pipe cannot be read twice, so it stays open, and what was read of it is kept. */
    int pipe; /* -1 for a file or folder */
    struct tp_buffer start;
};

/* Fails with the reason why no tool reads it. Release the input either way. */
TP_MUST_USE bool tp_recognise_input(struct tp_driver_input *input, const char *path,
                                    struct tp_error *err);
void tp_driver_input_deinit(struct tp_driver_input *input);

/* A saved stream may be from any source and have been through any stages. This looks through the
 * files among the inputs that hold streams, and leaves out the stages that none of them needs. All
 * keep the same stages, so that they stay in order. */
void tp_shorten_saved_routes(struct tp_driver_input *inputs, size_t count);

struct tp_failed_input {
    const char *path;
    const char *failure; /* "TOOL: CAUSE", as an end record has it */
};

/* Writes a failed stream for each, so that the stages that read `fd` can count them. */
bool tp_write_failed_inputs(int fd, const struct tp_failed_input *inputs, size_t count);

#endif
