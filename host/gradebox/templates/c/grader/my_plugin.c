// Passes an output that holds the expected text.
//
// bindings/ is what `wit-bindgen c wit --world grader` writes. An instance grades one sample, so
// nothing has to be freed.

#define _GNU_SOURCE
#include <string.h>

#include "grader.h"

bool exports_gradebox_plugin_grading_describe(gradebox_plugin_types_description_t *description, grader_string_t *error) {
    *description = (gradebox_plugin_types_description_t){0};
    grader_string_dup(&description->name, "my_plugin");
    grader_string_dup(&description->version, "0.1.0");
    grader_string_dup(&description->summary, "Passes an output that holds the expected text");
    grader_string_dup(&description->config_schema.val, "{\"additionalProperties\": false}");
    description->config_schema.is_some = true;
    return true;
}

bool exports_gradebox_plugin_grading_configure(grader_string_t *config, grader_string_t *error) {
    return true;
}

bool exports_gradebox_plugin_grading_grade(exports_gradebox_plugin_grading_sample_t *sample,
                                           exports_gradebox_plugin_grading_verdict_t *verdict, grader_string_t *error) {
    // `expected` is JSON. For more than plain text, use a JSON library.
    grader_string_t key = sample->expected.val;
    if (!sample->expected.is_some || key.ptr[0] != '"' || memchr(key.ptr, '\\', key.len)) {
        grader_string_dup(error, "`expected` must be text with no quotes or line ends in it");
        return false;
    }
    bool found = memmem(sample->output.ptr, sample->output.len, key.ptr + 1, key.len - 2);
    *verdict = (exports_gradebox_plugin_grading_verdict_t){
        .status = found ? EXPORTS_GRADEBOX_PLUGIN_GRADING_STATUS_PASS : EXPORTS_GRADEBOX_PLUGIN_GRADING_STATUS_FAIL,
    };
    grader_string_dup(&verdict->reason, found ? "the text is in the output" : "the text is not in the output");
    return true;
}
