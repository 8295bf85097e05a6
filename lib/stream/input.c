#include "stream/input.h"

struct tp_writer *tp_input_begin(struct tp_input *input, struct tp_header header)
{
    header.input = input->name;
    header.labels = input->labels;
    input->out = tp_writer_open(input->channel, &header);
    return input->out;
}
