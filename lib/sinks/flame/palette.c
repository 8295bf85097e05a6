#include "sinks/flame/palette.h"

#include <math.h>

#include "model/package.h"

enum {
    WHITE = 0xffffff,
    ROOT_COLOUR = 0xd9dce3,
    OTHER_PACKAGE_COLOUR = 0xcfc8bd,
    SHRANK_COLOUR = 0x5b9cf0,
    UNCHANGED_COLOUR = 0xe6e6e9,
    GREW_COLOUR = 0xf2665a,
};

enum { BLUE = 0x8fbdf0, ORANGE = 0xf7ad6e, GREEN = 0x93d490, YELLOW = 0xf3d675 };

/* Frames with no package to colour them. */
static const struct tp_legend_entry by_type[] = {
    [TP_FRAME_NATIVE] = {"native", BLUE},
    [TP_FRAME_KERNEL] = {"kernel", ORANGE},
    [TP_FRAME_JIT] = {"JIT", GREEN},
    [TP_FRAME_MANAGED] = {"other managed", OTHER_PACKAGE_COLOUR},
    [TP_FRAME_OTHER] = {"other", YELLOW},
};

/* Families of packages take these in turn, skipping any that a type of frame uses. */
static const uint32_t family_colours[] = {
    BLUE, ORANGE, 0xbfa8ec, GREEN, 0xf49a9a, YELLOW, 0x7fd3cd, 0xeeb0d5,
};

/* A family is the start of a package name, such as `android` or `org.mozilla`. */
struct family {
    uint32_t id;
    size_t call_sites;
};

/* What is known of each frame while the colours are chosen. */
struct traits {
    uint32_t family; /* 0 if it is coloured by type */
    uint32_t shade;  /* a hash of its package, binary or name */
};

static uint32_t mix(uint32_t from, uint32_t to, double share)
{
    uint32_t mixed = 0;

    for (int shift = 0; shift < 24; shift += 8) {
        double channel = (from >> shift & 0xff) * (1 - share) + (to >> shift & 0xff) * share;

        mixed |= (uint32_t)lround(channel) << shift;
    }
    return mixed;
}

uint32_t tp_change_colour(double base, double now)
{
    /* The square root makes a change of a few percent visible. */
    double strength = sqrt(fabs(now - base) / fmax(base, now));

    return mix(UNCHANGED_COLOUR, now > base ? GREW_COLOUR : SHRANK_COLOUR, strength);
}

static uint32_t hash_text(const char *text, size_t length)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < length; i++)
        hash = tp_hash_u64(hash + (uint8_t)text[i]);
    return (uint32_t)hash;
}

/* The first part of a package, or two if the first is as short as `com`. */
static size_t family_length(struct tp_package package)
{
    const size_t longest_domain = 3;

    for (size_t i = longest_domain + 1; i < package.length; i++) {
        if (package.start[i] == '.')
            return i;
    }
    return package.length;
}

static struct traits traits_of(struct tp_palette *palette, const struct tp_flame_frame *frame)
{
    struct traits traits = {.shade = hash_text(frame->name, strlen(frame->name))};

    if (frame->type == TP_FRAME_MANAGED || frame->type == TP_FRAME_OTHER) {
        struct tp_package package = tp_package_of(frame->name, frame->place, frame->type);

        if (package.length > 0) {
            traits.family = tp_intern(&palette->families, package.start, family_length(package));
            traits.shade = hash_text(package.start, package.length);
        }
    }
    return traits;
}

static int compare_families(const void *left, const void *right)
{
    const struct family *a = left, *b = right;

    if (a->call_sites != b->call_sites)
        return TP_COMPARE(b->call_sites, a->call_sites);
    return TP_COMPARE(a->id, b->id);
}

static bool is_taken(uint32_t colour, const bool *used_types)
{
    for (size_t type = 0; type < TP_COUNT_OF(by_type); type++) {
        if (used_types[type] && by_type[type].colour == colour)
            return true;
    }
    return false;
}

/* Gives the free colours to the families with most call sites. Returns them by family id, with 0
 * for a family that got none. */
static uint32_t *colour_families(struct tp_palette *palette, const struct tp_flame *flame,
                                 const struct traits *traits, const bool *used_types)
{
    size_t count = palette->families.keys.count;
    struct family *families = tp_alloc(count + 1, sizeof *families);
    uint32_t *colours = tp_alloc(count + 1, sizeof *colours);
    size_t rank = 1;

    for (size_t node = 0; node < flame->nodes.count; node++) {
        uint32_t id = traits[flame->nodes.items[node].label].family;

        families[id].id = id;
        families[id].call_sites++;
    }
    tp_sort(families + 1, count, sizeof *families, compare_families);

    for (size_t i = 0; i < TP_COUNT_OF(family_colours) && rank <= count; i++) {
        if (is_taken(family_colours[i], used_types))
            continue;

        uint32_t id = families[rank++].id;
        struct tp_legend_entry entry = {tp_interned(&palette->families, id), family_colours[i]};

        colours[id] = entry.colour;
        TP_PUSH(&palette->legend, entry);
    }
    free(families);
    return colours;
}

static void colour_frames(struct tp_palette *palette, const struct tp_flame *flame)
{
    const uint32_t shades = 5;
    const double shade_step = 0.085;
    size_t count = flame->frames.keys.count + 1;
    struct traits *traits = tp_alloc(count, sizeof *traits);
    bool used_types[TP_COUNT_OF(by_type)] = {0};

    for (uint32_t id = 0; id < count; id++) {
        const struct tp_flame_frame *frame = tp_flame_frame(flame, id);

        traits[id] = traits_of(palette, frame);
        used_types[frame->type] |= !frame->is_root && traits[id].family == 0;
    }

    uint32_t *by_family = colour_families(palette, flame, traits, used_types);
    bool has_other_packages = false;

    for (uint32_t id = 0; id < count; id++) {
        const struct tp_flame_frame *frame = tp_flame_frame(flame, id);
        uint32_t family = traits[id].family;
        uint32_t colour = family ? by_family[family] : by_type[frame->type].colour;

        if (colour == 0) {
            colour = OTHER_PACKAGE_COLOUR;
            has_other_packages = true;
        }
        colour = mix(colour, WHITE, traits[id].shade % shades * shade_step);
        palette->colours[id] = frame->is_root ? ROOT_COLOUR : colour;
    }

    if (has_other_packages) {
        TP_PUSH(&palette->legend, (struct tp_legend_entry){"other packages", OTHER_PACKAGE_COLOUR});
        used_types[TP_FRAME_MANAGED] = false; /* which has the same colour */
    }
    for (size_t type = 0; type < TP_COUNT_OF(by_type); type++) {
        if (used_types[type])
            TP_PUSH(&palette->legend, by_type[type]);
    }
    free(by_family);
    free(traits);
}

struct tp_palette tp_palette_of(const struct tp_flame *flame)
{
    static const struct tp_legend_entry changes[] = {
        {"shrank", SHRANK_COLOUR},
        {"unchanged", UNCHANGED_COLOUR},
        {"grew (widths are the mean of both sides)", GREW_COLOUR},
    };
    struct tp_palette palette = {
        .colours = tp_alloc(flame->frames.keys.count + 1, sizeof *palette.colours),
    };

    if (flame->differential) {
        for (size_t i = 0; i < TP_COUNT_OF(changes); i++)
            TP_PUSH(&palette.legend, changes[i]);
    } else {
        colour_frames(&palette, flame);
    }
    return palette;
}

void tp_palette_deinit(struct tp_palette *palette)
{
    free(palette->colours);
    free(palette->legend.items);
    tp_interner_deinit(&palette->families);
}
