/* Writes the page: its style, its markup, the profile and the script. */
#include "sinks/flame/page.h"

static const unsigned char style[] = {
#include "sinks/flame/page/page.css.inc"
};
static const unsigned char body[] = {
#include "sinks/flame/page/page.html.inc"
};
static const unsigned char script[] = {
#include "sinks/flame/page/joined.js.inc"
};

void tp_flame_write_page(const struct tp_flame *flame, FILE *file)
{
    struct tp_palette palette = tp_palette_of(flame);

    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; worker-src blob:\">\n<title>",
          file);
    tp_write_escaped(file, flame->title);
    fprintf(file, "</title>\n<style>\n%s</style>\n</head>\n<body>\n%s", style, body);
    tp_write_page_about(flame, &palette, file);
    tp_write_page_columns(flame, &palette, file);
    fprintf(file, "<script type=\"module\">\n%s</script>\n</body>\n</html>\n", script);
    tp_palette_deinit(&palette);
}
