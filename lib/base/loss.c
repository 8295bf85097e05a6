#include "base/loss.h"

#include "base/buffer.h"

const struct tp_cause tp_cut_input = {
    .name = "cut_input",
    .severity = TP_WARNING,
    .message = "the input is cut short or damaged ({detail}). Only the complete records before "
               "that point are used.",
    .uncounted = true,
};

static struct tp_loss *find(const struct tp_losses *losses, const struct tp_cause *cause)
{
    for (size_t i = 0; i < losses->list.count; i++) {
        if (losses->list.items[i].cause == cause)
            return &losses->list.items[i];
    }
    return NULL;
}

static struct tp_loss *add(struct tp_losses *losses, const struct tp_cause *cause, uint64_t count)
{
    struct tp_loss *loss = find(losses, cause);

    if (loss == NULL) {
        TP_PUSH(&losses->list, (struct tp_loss){.cause = cause});
        loss = &TP_LAST(&losses->list);
    }
    loss->count = cause->uncounted ? 1 : loss->count + count;
    return loss;
}

void tp_lose(struct tp_losses *losses, const struct tp_cause *cause, uint64_t count)
{
    if (count > 0)
        add(losses, cause, count);
}

void tp_lose_because(struct tp_losses *losses, const struct tp_cause *cause, uint64_t count,
                     const char *format, ...)
{
    if (count == 0)
        return;

    struct tp_loss *loss = add(losses, cause, count);
    if (loss->detail != NULL)
        return;

    struct tp_buffer detail = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&detail, format, arguments);
    va_end(arguments);
    loss->detail = tp_buffer_string(&detail);
}

void tp_loss_out_of(struct tp_losses *losses, const struct tp_cause *cause, uint64_t total)
{
    struct tp_loss *loss = find(losses, cause);

    if (loss != NULL)
        loss->total = total;
}

uint64_t tp_loss_count(const struct tp_losses *losses, const struct tp_cause *cause)
{
    const struct tp_loss *loss = find(losses, cause);

    return loss != NULL ? loss->count : 0;
}

void tp_losses_deinit(struct tp_losses *losses)
{
    for (size_t i = 0; i < losses->list.count; i++)
        free(losses->list.items[i].detail);
    free(losses->list.items);
    *losses = (struct tp_losses){0};
}
