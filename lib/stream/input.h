/* One file that a tokenizer turns into a stream. */
#ifndef TP_STREAM_INPUT_H
#define TP_STREAM_INPUT_H

#include "base/source.h"
#include "stream/writer.h"

struct tp_input {
    const char *name;         /* the path as given, or "stdin" */
    struct tp_source *source; /* not empty; NULL for a folder */
    struct tp_losses losses;  /* the tool warns of them and puts them in the end record */

    void *context; /* the tool's, with its options */
    struct tp_texts labels;
    struct tp_channel *channel;
    struct tp_writer *out; /* NULL until tp_input_begin() */
};

/* Starts the input's stream, once, filling in the header's input name and labels. The tool ends
 * the stream. */
struct tp_writer *tp_input_begin(struct tp_input *input, struct tp_header header);

#endif
