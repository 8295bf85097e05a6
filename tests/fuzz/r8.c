/* R8 mapping files. The first part is frames to restore, `LINE NAME|SIGNATURE` on each line. */
#include "filters/r8/frames.h"
#include "harness/harness.h"

static void restore(struct tp_r8_restorer *restorer, char *line)
{
    struct tp_frame frame = {.original_name = "", .file = "", .signature = ""};
    char *name;

    frame.line = (uint32_t)strtoul(line, &name, 10);
    frame.name = strsep(&name, "|");
    frame.name += frame.name[0] == ' ';
    if (name != NULL)
        frame.signature = name;
    tp_r8_restore_frame(restorer, &frame);

    fuzz_read_string(frame.name);
    fuzz_read_string(frame.signature);
    fuzz_read_string(frame.file);
    for (size_t i = 0; i < frame.inline_names.count; i++)
        fuzz_read_string(frame.inline_names.items[i]);
}

void fuzz(struct tp_cursor input)
{
    struct tp_cursor part = fuzz_take_part(&input);
    char *frames = strndup((const char *)part.next, part.left);
    struct tp_r8_file file = {.path = "mapping.txt"};
    struct tp_r8_restorer restorer = {.file = &file};
    struct tp_losses losses = {0};
    struct tp_error err = {0};

    fuzz_write_file("mapping.txt", input);
    if (tp_r8_load(&file, &losses, &err)) {
        for (char *rest = frames; rest != NULL;)
            restore(&restorer, strsep(&rest, "\n"));
        tp_r8_report(&restorer, &losses);
    }
    tp_r8_restorer_deinit(&restorer);
    tp_losses_deinit(&losses);
    tp_r8_map_deinit(&file.map);
    free(frames);
}
