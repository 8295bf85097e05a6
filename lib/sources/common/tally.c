#include "sources/common/tally.h"

#include "base/sorter.h"
#include "base/text.h"

/* A real recording has a few dozen kinds, but a damaged one could have any number. */
enum { MOST_NAMES = 200 };

void tp_tally_add(struct tp_tally *tally, const char *name, uint64_t count)
{
    uint32_t id = tp_intern(&tally->names, name, strlen(name));

    TP_EXTEND(&tally->counts, (size_t)id + 1);
    tally->counts.items[id] += count;
}

uint64_t tp_append_tally(struct tp_buffer *list, const struct tp_tally *tally)
{
    TP_VEC(struct tp_keyed) ranked = {0};
    uint64_t total = 0;

    for (size_t id = 1; id < tally->counts.count; id++) {
        total += tally->counts.items[id];
        TP_PUSH(&ranked, (struct tp_keyed){UINT64_MAX - tally->counts.items[id], id});
    }
    tp_sort_keyed(ranked.items, ranked.count);
    for (size_t i = 0; i < ranked.count && i < MOST_NAMES; i++) {
        uint32_t id = (uint32_t)ranked.items[i].value;

        tp_append_string(list, i == 0 ? "" : ", ");
        tp_append_number(list, tally->counts.items[id]);
        tp_append_byte(list, ' ');
        tp_append_printable(list, tp_interned(&tally->names, id));
    }
    if (ranked.count > MOST_NAMES)
        tp_append_string(list, ", and others");
    free(ranked.items);
    return total;
}

void tp_tally_report(const struct tp_tally *tally, const struct tp_cause *cause,
                     struct tp_losses *losses)
{
    struct tp_buffer list = {0};
    uint64_t total = tp_append_tally(&list, tally);

    tp_lose_because(losses, cause, total, "%s", tp_buffer_string(&list));
    tp_buffer_deinit(&list);
}

void tp_tally_deinit(struct tp_tally *tally)
{
    tp_interner_deinit(&tally->names);
    free(tally->counts.items);
}

void tp_set_loss_totals(struct tp_losses *losses, const char *noun, uint64_t total)
{
    char *mark = tp_format("{#%s}", noun);

    for (size_t i = 0; i < losses->list.count; i++) {
        struct tp_loss *loss = &losses->list.items[i];

        if (loss->total == 0 && strstr(loss->cause->message, mark) != NULL)
            loss->total = total;
    }
    free(mark);
}
