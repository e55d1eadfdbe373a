// Makes sums of two numbers.
//
// bindings/ is what `wit-bindgen c wit --world generator` writes. An instance makes one case, so
// nothing has to be freed.

#include <stdio.h>

#include "generator.h"

bool exports_gradebox_plugin_generating_describe(gradebox_plugin_types_description_t *description, generator_string_t *error) {
    *description = (gradebox_plugin_types_description_t){0};
    generator_string_dup(&description->name, "my_plugin");
    generator_string_dup(&description->version, "0.1.0");
    generator_string_dup(&description->summary, "Makes sums of two numbers");
    return true;
}

bool exports_gradebox_plugin_generating_configure(generator_string_t *config, generator_string_t *error) {
    return true;
}

bool exports_gradebox_plugin_generating_generate(uint64_t seed, uint32_t index, generator_string_t *json, generator_string_t *error) {
    int a = seed % 100, b = seed / 100 % 100;
    char text[100];
    snprintf(text, sizeof text, "{\"input\": \"What is %d + %d?\", \"expected\": %d}", a, b, a + b);
    generator_string_dup(json, text);
    return true;
}
