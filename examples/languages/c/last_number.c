// Passes an output whose last number is the expected one. It uses wit-bindgen's bindings alone.

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "grader.h"

static grader_string_t last_number(grader_string_t text) {
    grader_string_t last = {0};
    for (size_t at = 0; at < text.len;) {
        if (!isdigit(text.ptr[at])) {
            at++;
            continue;
        }
        size_t start = at - (at > 0 && text.ptr[at - 1] == '-');
        while (at < text.len && (isdigit(text.ptr[at]) || text.ptr[at] == ',')) at++;
        if (at + 1 < text.len && text.ptr[at] == '.' && isdigit(text.ptr[at + 1])) {
            for (at++; at < text.len && isdigit(text.ptr[at]);) at++;
        }
        last = (grader_string_t){text.ptr + start, at - start};
    }
    return last;
}

// A copy with no commas, and none of the quotes that JSON puts around text.
static grader_string_t bare(grader_string_t text) {
    grader_string_t copy = {malloc(text.len + 1), 0};
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] != ',' && text.ptr[at] != '"') copy.ptr[copy.len++] = text.ptr[at];
    }
    return copy;
}

bool exports_gradebox_plugin_grading_describe(gradebox_plugin_types_description_t *description,
                                              grader_string_t *error) {
    *description = (gradebox_plugin_types_description_t){0};
    grader_string_dup(&description->name, "last_number");
    grader_string_dup(&description->version, "0.1.0");
    return true;
}

bool exports_gradebox_plugin_grading_configure(grader_string_t *config, grader_string_t *error) {
    return true;
}

bool exports_gradebox_plugin_grading_grade(exports_gradebox_plugin_grading_sample_t *sample,
                                           exports_gradebox_plugin_grading_verdict_t *verdict,
                                           grader_string_t *error) {
    if (!sample->expected.is_some) {
        grader_string_dup(error, "the case has no `expected`");
        return false;
    }
    *verdict = (exports_gradebox_plugin_grading_verdict_t){
        .status = EXPORTS_GRADEBOX_PLUGIN_GRADING_STATUS_FAIL,
    };
    grader_string_t answer = bare(last_number(sample->output)), key = bare(sample->expected.val);
    if (answer.len == 0) {
        grader_string_dup(&verdict->reason, "there is no number");
        return true;
    }
    if (answer.len == key.len && memcmp(answer.ptr, key.ptr, key.len) == 0) {
        verdict->status = EXPORTS_GRADEBOX_PLUGIN_GRADING_STATUS_PASS;
    }
    verdict->answer = (grader_option_string_t){true, answer};
    return true;
}
